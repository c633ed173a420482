// From a message until the answer is in Discord, in a turn with one call.
import { BUILT_IN_TOOLS } from "../../src/config/check-plugins.ts";
import { outsideTools } from "./outside-tools.ts";
import { teamTools } from "./team-tools.ts";
import type { Case, Group } from "./timing.ts";
import { toolCase } from "./tool-case.ts";
import { workspaceTools } from "./workspace-tools.ts";

const plainTurns: Case[] = [
  {
    name: "no tool",
    restart: {},
    prepare: (site) => site.startAfresh().then(() => async () => (await site.turn("Hello.")).ms),
  },
  {
    name: "no tool, in an old channel",
    large: "10,000 turns",
    prepare: async (site) => async () => (await site.turn("Hello.", { channel: site.veteran })).ms,
  },
];

export const tools: Group = {
  cases: [
    ...plainTurns,
    ...Object.entries({ ...teamTools, ...workspaceTools, ...outsideTools }).map(([name, how]) => toolCase(name, how)),
  ],
  /** Some are offered only now and then. */
  offered: async (site) => [...(await site.turn("Hello.")).request.tools, ...BUILT_IN_TOOLS],
};
