import type { Command, CommandOption } from "../../config/plugin.ts";
import { whyNotAloud } from "../../core/models/capabilities.ts";
import type { Chooser } from "../../core/models/chooser.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import type { Agent } from "../../core/team/member.ts";
import { Problem } from "../../lib/problem.ts";
import { describeEffort, type Subject, type Subjects } from "./subjects.ts";

const MODES = ["hard", "soft"] as const;
const MODE_OPTION: CommandOption = {
  name: "mode",
  description: "hard forces a thought; soft offers it",
  choices: MODES,
};

export function visibleStatus(chooser: Chooser, subject: Subject): string {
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

export function visibleCommands(subjects: Subjects, chooser: Chooser): Command<Invocation>[] {
  async function change(invocation: Invocation, edit: (subject: Subject) => Agent): Promise<string> {
    return visibleStatus(chooser, await subjects.change(invocation, edit));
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
      run: async (_, invocation) => visibleStatus(chooser, await subjects.at(invocation)),
    },
  ];
}
