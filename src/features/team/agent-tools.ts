import { z } from "zod";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { agentChanges, newAgent, prepareCreation, prepareUpdate, UPDATE_TOOL } from "../../core/editing/agents.ts";
import { detached, handedOn } from "../../core/origins.ts";
import { type Agent, isClosed } from "../../core/team/member.ts";
import { roleOf } from "../../core/team/prompt.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import { reaches } from "../../lib/access.ts";
import { doings } from "./doings.ts";

export function readingTools(core: Core<"chat" | "turns" | "team">): TurnTool[] {
  const { config, team } = core;
  const settingsOf = (agent: Agent): string => describeSettings(agent, config.model);
  return [
    turnTool({
      name: "agent_list",
      description: "List agents, their work, and groups.",
      parameters: z.object({}),
      readOnly: true,
      tier: "member",
      // The next speaker may have no right to see these places, or the cost.
      private: true,
      async run(_, call) {
        const doingsOf = await doings(core, call);
        const roster = await team.roster(call.person);
        const agents = roster.agents.map(
          (agent) =>
            `${agent.name} (${agent.displayName}), ${settingsOf(agent)} [${doingsOf(agent.name)}]: ${roleOf(agent)}`,
        );
        const groups = roster.groups.map(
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
      aliases: { agent: "name" },
      readOnly: true,
      tier: "member",
      private: ({ name }) => team.agent(name).then(isClosed, () => false),
      async run({ name }, { person }) {
        const agent = await team.agent(name, person);
        return [
          `${agent.name} (${agent.displayName}), ${settingsOf(agent)}`,
          `tools: ${agent.tools ? agent.tools.join(", ") || "none" : "all"}; skills: ${agent.skills?.join(", ") || "none"}`,
          `prompt: ${agent.prompt}`,
        ].join("\n");
      },
    }),
  ];
}

export function changingTools(core: Core<"chat" | "team" | "models">): TurnTool[] {
  const { outbox, inbox, conversations, config, clock } = core;
  async function startOn(task: string, agent: Agent, call: Call): Promise<void> {
    const home = await conversations.home(agent.name);
    const { person } = call.turn.plan;
    await outbox.say(`task/${call.key}`, home.id, { speaker: call.agent, text: task });
    const input = { person, text: task, at: clock(), from: call.agent, context: detached(handedOn(call)) };
    await inbox.add(`task/${call.key}`, home.id, { kind: "request", ...input });
  }

  const create = turnTool({
    name: "agent_create",
    description: "Create an agent with its own channel. It starts on `task` at once, there.",
    parameters: newAgent,
    aliases: { system_prompt: "prompt" },
    tier: "admin",
    consequential: true,
    private: ({ access = "member" }) => !reaches("member", access),
    async run(fields, call) {
      const create = await prepareCreation(core, fields, call.person);
      return call.commit(async () => {
        const agent = await create();
        await announceChange(
          outbox,
          call,
          `created the agent ${agent.name}${agent.access === "guest" ? ", open to guests" : ""}`,
        );
        if (fields.task?.trim()) await startOn(fields.task, agent, call);
        return `Created ${agent.name} in #${agent.name}, ${describeSettings(agent, config.model)}.`;
      });
    },
  });

  const update = turnTool({
    name: UPDATE_TOOL,
    description:
      "Change an agent from its next turn; give only what changes. thinking: auto or default lets the judge choose, provider leaves it to the provider.",
    parameters: agentChanges,
    aliases: { agent: "name", system_prompt: "prompt" },
    tier: "admin",
    consequential: true,
    private: ({ name }) => core.team.agent(name).then(isClosed, () => false),
    async run({ name, ...changes }, call) {
      const update = await prepareUpdate(core, { name, ...changes }, call.person);
      return call.commit(async () => {
        const { agent, lockedOut } = await update();
        const shown = Object.entries(changes).map(([key, value]) => (key === "prompt" ? key : `${key} ${value}`));
        await announceChange(outbox, call, `changed ${agent.name}: ${shown.join("; ")}`);
        const kept = lockedOut ? " It keeps agent_update, so that this can be undone." : "";
        return `Updated ${agent.name}, from its next turn: ${describeSettings(agent, config.model)}.${kept}`;
      });
    },
  });
  return [create, update];
}

function describeSettings(agent: Agent, defaultModel: string): string {
  const thinking = agent.thinking === "provider" ? "the provider's default" : agent.thinking;
  const { access = "member", channels = [] } = agent;
  return [
    `model ${agent.model ?? `${defaultModel} (default)`}, thinking ${thinking ?? "auto"}`,
    access !== "member" && `access ${access}`,
    channels.length > 0 && `answers in ${channels.map((id) => `<#${id}>`).join(" ")}`,
    access === "guest" && channels.length === 0 && "which guests reach only once it has channels",
    agent.archived && "archived",
  ]
    .filter(Boolean)
    .join(", ");
}
