import { whyUnusable } from "../pi/logins.ts";
import type { ModelInfo, Models } from "../pi/models.ts";
import type { Command } from "../plugins/plugin.ts";
import { Problem } from "../runtime/problem.ts";
import { type Agent, isGroup, type Team } from "../team/team.ts";
import { matching } from "../text/words.ts";
import { conversationOf } from "../turns/commands.ts";
import type { Core } from "../turns/core.ts";
import type { Invocation } from "../turns/feature.ts";
import { fastApplies, whyNotAloud } from "./capabilities.ts";
import type { ModelChooser } from "./chooser.ts";
import { effortWords, readEffort, supports, withEffort } from "./effort.ts";
import { effortLabel } from "./levels.ts";
import type { Tuner } from "./tuner.ts";

export interface ThinkingParts {
  core: Core;
  team: Team;
  models: Models;
  chooser: ModelChooser;
  tuner: Tuner;
}

/** The agent where a command was typed, and the model that it runs on there. */
interface Subject {
  agent: Agent;
  model: ModelInfo;
}

const MODES = ["hard", "soft"] as const;

export function thinkingCommands({ team, models, chooser, tuner }: ThinkingParts): Command<Invocation>[] {
  async function agentAt(invocation: Invocation): Promise<Agent> {
    const agent = await team.lookUp(conversationOf(invocation).host);
    if (!isGroup(agent)) return agent;
    throw new Problem("In a group, each member has its own settings.", "Use the command in that agent's channel.");
  }

  async function subjectAt(invocation: Invocation): Promise<Subject> {
    const agent = await agentAt(invocation);
    const { ref } = await chooser.intended(agent, conversationOf(invocation).id);
    const model = models.find(ref);
    if (!model) throw whyUnusable(models, ref);
    return { agent, model };
  }

  function change(invocation: Invocation, edit: (subject: Subject) => Agent): Promise<Subject> {
    return team.edit(async () => {
      const { agent, model } = await subjectAt(invocation);
      const changed = edit({ agent, model });
      await team.save(changed);
      return { agent: changed, model };
    });
  }

  function visibleStatus({ agent, model }: Subject): string {
    const { on = false, mode = "hard" } = agent.visibleThinking ?? {};
    const paused = chooser.whyPaused(agent, model);
    const title = `Visible thinking for ${agent.name} is`;
    if (!on) return `${title} off (mode ${mode}). Its effort is ${describeEffort({ agent, model })}.`;
    if (paused) return `${title} paused (mode ${mode}): ${paused}. It resumes on a model that fits.`;
    const how = mode === "hard" ? "each turn's first request demands a thought" : "the model chooses when to think";
    return `${title} on (mode ${mode}): native thinking is off, and ${how}.`;
  }

  function visible(
    word: string,
    description: string,
    edit: (subject: Subject, mode?: string) => Agent["visibleThinking"],
  ): Command<Invocation> {
    return {
      name: `external-thinking ${word}`,
      description,
      tier: "admin",
      options:
        word === "off" ? [] : [{ name: "mode", description: "hard forces a thought; soft offers it", choices: MODES }],
      run: async ({ mode }, invocation) =>
        visibleStatus(
          await change(invocation, (subject) => ({ ...subject.agent, visibleThinking: edit(subject, mode) })),
        ),
    };
  }

  const modeOf = (agent: Agent, mode?: string): "hard" | "soft" =>
    MODES.find((each) => each === mode) ?? agent.visibleThinking?.mode ?? "hard";

  return [
    {
      name: "model",
      description: "Show or change this agent's model",
      tier: "admin",
      options: [{ name: "model", description: "<provider>/<id>, or default" }],
      suggest: async (_, typed) => matching(typed, ["default", ...(await tuner.choices())]),
      async run({ model }, invocation) {
        const tune = await tuner.prepare({ model });
        if (model) await team.edit(async () => team.save(tune(await agentAt(invocation))));
        const subject = await subjectAt(invocation);
        const { agent } = subject;
        const line = `${agent.name} runs on ${subject.model.ref}${agent.model ? "" : " (default)"}, with effort ${describeEffort(subject)}.`;
        return agent.visibleThinking?.on ? `${line}\n${visibleStatus(subject)}` : line;
      },
    },
    {
      name: "effort",
      description: "Choose how hard this agent thinks",
      tier: "admin",
      options: [{ name: "level", description: "auto, a level, min, max, off or default" }],
      suggest: async (_, typed, invocation) => matching(typed, effortWords((await subjectAt(invocation)).model)),
      async run({ level }, invocation) {
        const subject = level
          ? await change(invocation, ({ agent, model }) => withEffort(agent, model, readEffort(model, level)))
          : await subjectAt(invocation);
        const { agent, model } = subject;
        const overruled = agent.visibleThinking?.on && !chooser.whyPaused(agent, model);
        const text = `${agent.name}'s effort on ${model.ref} is ${describeEffort(subject)}${overruled ? ", once visible thinking is off" : ""}.`;
        return level
          ? text
          : { text, choices: effortWords(model).map((word) => ({ label: word, line: `effort ${word}` })) };
      },
    },
    {
      name: "fast",
      description: "Switch priority processing for this agent, which costs more",
      options: [{ name: "state", description: "Left out, it toggles", choices: ["on", "off"] }],
      async run({ state }, invocation) {
        const { agent, model } = await change(invocation, ({ agent }) => ({
          ...agent,
          fast: state ? state === "on" : !agent.fast,
        }));
        if (!agent.fast) return `Fast mode is off for ${agent.name}.`;
        return fastApplies(model)
          ? `Fast mode is on for ${agent.name}. It costs more: about twice the price.`
          : `Fast mode is on for ${agent.name}, but does not apply to ${model.ref}: only to GPT-5 and later at OpenAI, Codex and Azure.`;
      },
    },
    visible("on", "Have this agent think where people can read it", ({ agent, model }, mode) => {
      const obstacle = whyNotAloud(agent, model);
      if (obstacle) throw new Problem(`Visible thinking cannot be turned on: ${obstacle}.`, "Nothing was changed.");
      return { on: true, mode: modeOf(agent, mode) };
    }),
    visible("off", "Go back to native thinking", ({ agent }) => ({ on: false, mode: modeOf(agent) })),
    visible("mode", "Choose whether a thought is forced", ({ agent }, mode) => ({
      on: agent.visibleThinking?.on ?? false,
      mode: modeOf(agent, mode),
    })),
    {
      name: "external-thinking status",
      description: "Show whether this agent thinks visibly",
      tier: "admin",
      run: async (_, invocation) => visibleStatus(await subjectAt(invocation)),
    },
  ];
}

function describeEffort({ agent: { thinking }, model }: Subject): string {
  if (!thinking || (thinking === "provider" && !supports(model, thinking))) return "auto: the judge chooses";
  if (thinking === "provider") return `${effortLabel(thinking)}: the provider chooses`;
  return supports(model, thinking) ? thinking : `${thinking}, which this model runs as ${model.fit(thinking)}`;
}
