import type { Command, CommandOption } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import { fastApplies, whyNotAloud } from "../../core/models/capabilities.ts";
import type { Chooser } from "../../core/models/chooser.ts";
import { effortWords, readEffort, withEffort } from "../../core/models/effort.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import type { Agent } from "../../core/team/member.ts";
import { Problem } from "../../lib/problem.ts";
import { matching } from "../../lib/text/words.ts";
import { agentAt, changeSubject, describeEffort, type Subject, subjectAt } from "./subjects.ts";

const MODES = ["hard", "soft"] as const;
const MODE_OPTION: CommandOption = {
  name: "mode",
  description: "hard forces a thought; soft offers it",
  choices: MODES,
};

export function thinkingCommands(core: Core<"team" | "models">): Command<Invocation>[] {
  return [modelCommand(core), effortCommand(core), fastCommand(core), ...visibleCommands(core)];
}

function modelCommand(core: Core<"team" | "models">): Command<Invocation> {
  const { team, chooser, tuner } = core;
  return {
    name: "model",
    description: "Show or change this agent's model",
    tier: "admin",
    options: [{ name: "model", description: "<provider>/<id>, or default" }],
    suggest: async (_, typed) => matching(typed, ["default", ...(await tuner.choices())]),
    async run({ model: wanted }, invocation) {
      if (wanted) {
        const tune = await tuner.prepare({ model: wanted });
        await team.edit(async () => team.save(tune(await agentAt(core, invocation))));
      }
      const subject = await subjectAt(core, invocation);
      const { agent, model, route } = subject;
      const source = agent.model ? "" : ` (${route ? `the ${route.size} tier` : "default"})`;
      const line = `${agent.name} runs on ${model.ref}${source}, with effort ${describeEffort(subject)}.`;
      return chooser.visibleThinking(agent).on ? `${line}\n${visibleStatus(chooser, subject)}` : line;
    },
  };
}

function effortCommand(core: Core<"team" | "models">): Command<Invocation> {
  function status(subject: Subject): string {
    const { agent, model } = subject;
    const line = `${agent.name}'s effort on ${model.ref} is ${describeEffort(subject)}.`;
    const overruledBy = core.chooser.overruledBy(agent, model);
    return overruledBy ? `${line} For now, ${overruledBy} overrules it.` : line;
  }

  return {
    name: "effort",
    description: "Choose how hard this agent thinks",
    tier: "admin",
    options: [{ name: "level", description: "auto, a level, min, max, off or default" }],
    suggest: async (_, typed, invocation) => matching(typed, effortWords((await subjectAt(core, invocation)).model)),
    async run({ level }, invocation) {
      if (level) {
        const changed = await changeSubject(core, invocation, ({ agent, model }) =>
          withEffort(agent, model, readEffort(model, level)),
        );
        return status(changed);
      }
      const subject = await subjectAt(core, invocation);
      const choices = effortWords(subject.model).map((word) => ({ label: word, line: `effort ${word}` }));
      return { text: status(subject), choices };
    },
  };
}

function fastCommand(core: Core<"team" | "models">): Command<Invocation> {
  return {
    name: "fast",
    description: "Switch priority processing for this agent, which costs more",
    options: [{ name: "state", description: "Left out, it toggles", choices: ["on", "off"] }],
    async run({ state }, invocation) {
      const { agent, model } = await changeSubject(core, invocation, ({ agent }) => ({
        ...agent,
        fast: state ? state === "on" : !agent.fast,
      }));
      if (!agent.fast) return `Fast mode is off for ${agent.name}.`;
      return fastApplies(model)
        ? `Fast mode is on for ${agent.name}. It costs more: about twice the price.`
        : `Fast mode is on for ${agent.name}, but does not apply to ${model.ref}: only to GPT-5 and later at OpenAI, Codex and Azure.`;
    },
  };
}

function visibleStatus(chooser: Chooser, subject: Subject): string {
  const { agent, model } = subject;
  const { on, mode } = chooser.visibleThinking(agent);
  const paused = chooser.whyPaused(agent, model);
  const title = `Visible thinking for ${agent.name} is`;
  if (!on) return `${title} off (mode ${mode}). Its effort is ${describeEffort(subject)}.`;
  if (paused) return `${title} paused (mode ${mode}): ${paused}. It resumes on a model that fits.`;
  const how = mode === "hard" ? "each turn's first request demands a thought" : "the model chooses when to think";
  const why = agent.visibleThinking?.on ? "" : " It stays on for this run, which has --external-thinking.";
  return `${title} on (mode ${mode}): native thinking is off, and ${how}.${why}`;
}

/** What is not given stays as it is. */
function withVisible(agent: Agent, { on, mode }: { on?: boolean; mode?: string }): Agent {
  const before = agent.visibleThinking ?? { on: false, mode: "hard" };
  const visibleThinking = { on: on ?? before.on, mode: MODES.find((each) => each === mode) ?? before.mode };
  return { ...agent, visibleThinking };
}

function turnOn({ agent, model }: Subject, mode: string | undefined): Agent {
  const obstacle = whyNotAloud(agent, model);
  if (obstacle) throw new Problem(`Visible thinking cannot be turned on: ${obstacle}.`, "Nothing was changed.");
  return withVisible(agent, { on: true, mode });
}

function visibleCommands(core: Core<"team" | "models">): Command<Invocation>[] {
  const { chooser } = core;
  async function change(invocation: Invocation, edit: (subject: Subject) => Agent): Promise<string> {
    return visibleStatus(chooser, await changeSubject(core, invocation, edit));
  }

  return [
    {
      name: "external-thinking on",
      description: "Have this agent think where people can read it",
      tier: "admin",
      options: [MODE_OPTION],
      run: ({ mode }, invocation) => change(invocation, (subject) => turnOn(subject, mode)),
    },
    {
      name: "external-thinking off",
      description: "Go back to native thinking",
      tier: "admin",
      run: (_, invocation) => change(invocation, ({ agent }) => withVisible(agent, { on: false })),
    },
    {
      name: "external-thinking mode",
      description: "Choose whether a thought is forced",
      tier: "admin",
      options: [MODE_OPTION],
      run: ({ mode }, invocation) => change(invocation, ({ agent }) => withVisible(agent, { mode })),
    },
    {
      name: "external-thinking status",
      description: "Show whether this agent thinks visibly",
      tier: "admin",
      run: async (_, invocation) => visibleStatus(chooser, await subjectAt(core, invocation)),
    },
  ];
}
