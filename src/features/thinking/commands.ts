import type { Command } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import { fastApplies } from "../../core/models/capabilities.ts";
import { effortWords, readEffort, withEffort } from "../../core/models/effort.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { matching } from "../../lib/text/words.ts";
import { describeEffort, type Subject, Subjects } from "./subjects.ts";
import { visibleCommands, visibleStatus } from "./visible-commands.ts";

export function thinkingCommands(core: Core<"team" | "models">): Command<Invocation>[] {
  const subjects = new Subjects(core);
  return [
    modelCommand(subjects, core),
    effortCommand(subjects, core),
    fastCommand(subjects),
    ...visibleCommands(subjects, core.chooser),
  ];
}

function modelCommand(subjects: Subjects, { team, chooser, tuner }: Core<"team" | "models">): Command<Invocation> {
  return {
    name: "model",
    description: "Show or change this agent's model",
    tier: "admin",
    options: [{ name: "model", description: "<provider>/<id>, or default" }],
    suggest: async (_, typed) => matching(typed, ["default", ...(await tuner.choices())]),
    async run({ model: wanted }, invocation) {
      if (wanted) {
        const tune = await tuner.prepare({ model: wanted });
        await team.edit(async () => team.save(tune(await subjects.agentAt(invocation))));
      }
      const subject = await subjects.at(invocation);
      const { agent, model, route } = subject;
      const source = agent.model ? "" : ` (${route ? `the ${route.size} tier` : "default"})`;
      const line = `${agent.name} runs on ${model.ref}${source}, with effort ${describeEffort(subject)}.`;
      return chooser.visibleThinking(agent).on ? `${line}\n${visibleStatus(chooser, subject)}` : line;
    },
  };
}

function effortCommand(subjects: Subjects, { chooser }: Core<"models">): Command<Invocation> {
  function status(subject: Subject): string {
    const { agent, model } = subject;
    const line = `${agent.name}'s effort on ${model.ref} is ${describeEffort(subject)}.`;
    const overruledBy = chooser.overruledBy(agent, model);
    return overruledBy ? `${line} For now, ${overruledBy} overrules it.` : line;
  }

  return {
    name: "effort",
    description: "Choose how hard this agent thinks",
    tier: "admin",
    options: [{ name: "level", description: "auto, a level, min, max, off or default" }],
    suggest: async (_, typed, invocation) => matching(typed, effortWords((await subjects.at(invocation)).model)),
    async run({ level }, invocation) {
      if (level) {
        const changed = await subjects.change(invocation, ({ agent, model }) =>
          withEffort(agent, model, readEffort(model, level)),
        );
        return status(changed);
      }
      const subject = await subjects.at(invocation);
      const choices = effortWords(subject.model).map((word) => ({ label: word, line: `effort ${word}` }));
      return { text: status(subject), choices };
    },
  };
}

function fastCommand(subjects: Subjects): Command<Invocation> {
  return {
    name: "fast",
    description: "Switch priority processing for this agent, which costs more",
    options: [{ name: "state", description: "Left out, it toggles", choices: ["on", "off"] }],
    async run({ state }, invocation) {
      const { agent, model } = await subjects.change(invocation, ({ agent }) => ({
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
