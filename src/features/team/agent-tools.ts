import { z } from "zod";
import { teamName } from "../../config/fields.ts";
import { COORDINATOR } from "../../config/names.ts";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { type Call, type TurnTool, turnTool } from "../../core/feature.ts";
import type { Agent } from "../../core/team/member.ts";
import { roleOf } from "../../core/team/prompt.ts";
import { claimName } from "../../core/team/rules.ts";
import { LEVELS } from "../../lib/levels.ts";
import { fits, oneLine } from "../../lib/text/words.ts";

const displayName = z.string().trim().min(1).max(80);
const prompt = z.string().min(1).max(20_000);
const model = z.string().describe('"<provider>/<id>", or "default" to follow the config');
const thinking = z.enum([...LEVELS, "auto", "default", "provider"]);
const category = z.string().trim().min(1).max(90);

export function readingTools({ config, team }: Core): TurnTool[] {
  const settingsOf = (agent: Agent): string => describeSettings(agent, config.model);
  return [
    turnTool({
      name: "agent_list",
      description: "List the agents and groups.",
      parameters: z.object({}),
      tier: "member",
      async run() {
        const agents = (await team.agents()).map(
          (agent) => `${agent.name} (${agent.displayName}), ${settingsOf(agent)}: ${roleOf(agent)}`,
        );
        const groups = (await team.groups()).map(
          ({ name, members, host, archived }) =>
            `group ${name}: ${members.join(", ")}; host ${host}${archived ? "; archived" : ""}`,
        );
        return [...agents, ...groups].join("\n");
      },
    }),
    turnTool({
      name: "agent_get",
      description: "Show an agent's prompt and settings.",
      parameters: z.object({ name: z.string() }),
      tier: "member",
      async run({ name }) {
        const agent = await team.agent(name);
        return [
          `${agent.name} (${agent.displayName}), ${settingsOf(agent)}`,
          `tools: ${agent.tools ? agent.tools.join(", ") || "none" : "all"}; skills: ${agent.skills?.join(", ") || "none"}`,
          `prompt: ${agent.prompt}`,
        ].join("\n");
      },
    }),
  ];
}

export function changingTools({ team, tuner, skills, outbox, inbox, conversations, config, clock }: Core): TurnTool[] {
  async function startOn(task: string, agent: Agent, call: Call): Promise<void> {
    const home = await conversations.home(agent.name);
    const { person, trail } = call.turn.plan;
    await outbox.say(`task/${call.key}`, home.id, { speaker: call.agent, text: task });
    const input = { person, text: task, at: clock(), from: call.agent, trail: { ...trail, askedBy: undefined } };
    await inbox.add(`task/${call.key}`, home.id, { kind: "request", ...input });
  }

  const create = turnTool({
    name: "agent_create",
    description: "Create an agent with its own channel. It starts on `task` at once, there.",
    parameters: z.object({
      name: teamName,
      display_name: displayName,
      prompt: prompt.describe("Its role, in the second person"),
      model: model.optional(),
      thinking: thinking.optional(),
      task: z.string().optional(),
      category: category.optional(),
    }),
    tier: "admin",
    consequential: true,
    async run({ name, display_name, prompt, category, task, ...wishes }, call) {
      const tune = await tuner.prepare(wishes);
      return call.commit(() =>
        team.edit(async () => {
          await claimName(team, name);
          const agent = tune({ name, displayName: oneLine(display_name), prompt, category });
          await team.save(agent);
          await announceChange(outbox, call, `created the agent ${name}`);
          if (task?.trim()) await startOn(task, agent, call);
          return `Created ${name} in #${name}, ${describeSettings(agent, config.model)}.`;
        }),
      );
    },
  });

  const update = turnTool({
    name: "agent_update",
    description:
      "Change an agent from its next turn; give only what changes. thinking: auto or default lets the judge choose, provider leaves it to the provider.",
    parameters: z.object({
      name: z.string(),
      display_name: displayName.optional(),
      prompt: prompt.optional(),
      model: model.optional(),
      thinking: thinking.optional(),
      tools: z.array(z.string()).optional().describe('The only tools it may use: names or prefix*; ["*"] for all'),
      skills: z.array(z.string()).optional().describe("All the skills it carries"),
      category: category.optional(),
    }),
    tier: "admin",
    consequential: true,
    async run({ name, ...changes }, call) {
      const { display_name, model, thinking, ...plainChanges } = changes;
      if (Object.keys(changes).length === 0) {
        throw new Error("Nothing was changed: give at least one field besides name.");
      }
      const tune = await tuner.prepare({ model, thinking });
      for (const skill of changes.skills ?? []) skills.require(skill);
      return call.commit(() =>
        team.edit(async () => {
          const before = await team.agent(name);
          const agent = tune({ ...before, ...plainChanges, displayName: oneLine(display_name ?? before.displayName) });
          // Nothing else changes an agent's tools, so without this one the coordinator could never get them back.
          const keepsUpdate = changes.tools?.some((pattern) => fits("agent_update", pattern)) ?? true;
          const lockedOut = agent.name === COORDINATOR && !keepsUpdate;
          await team.save(lockedOut ? { ...agent, tools: [...(agent.tools ?? []), "agent_update"] } : agent);
          const shown = Object.entries(changes).map(([key, value]) => (key === "prompt" ? key : `${key} ${value}`));
          await announceChange(outbox, call, `changed ${agent.name}: ${shown.join("; ")}`);
          const kept = lockedOut ? " It keeps agent_update, so that this can be undone." : "";
          return `Updated ${agent.name}, from its next turn: ${describeSettings(agent, config.model)}.${kept}`;
        }),
      );
    },
  });
  return [create, update];
}

function describeSettings(agent: Agent, defaultModel: string): string {
  const thinking = agent.thinking === "provider" ? "the provider's default" : agent.thinking;
  return `model ${agent.model ?? `${defaultModel} (default)`}, thinking ${thinking ?? "auto"}${agent.archived ? ", archived" : ""}`;
}
