// From a message until the answer is in Discord, in a turn with one call.
import { builtInTools } from "../../src/cli/doctor/built-in-tools.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { secretsOf } from "../../src/config/secrets.ts";
import { outsideTools } from "./outside-tools.ts";
import { projectTools } from "./project-tools.ts";
import { repositoryTools } from "./repository-tools.ts";
import { settingsTools } from "./settings-tools.ts";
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
    ...Object.entries({ ...teamTools, ...workspaceTools, ...repositoryTools, ...settingsTools, ...outsideTools }).map(
      ([name, how]) => toolCase(name, how),
    ),
    ...projectTools,
  ],
  /** Some are offered only now and then. */
  async offered(site) {
    const config = parseConfig({ model: "any/model" }, site.stage.project.path("."));
    return [...(await site.turn("Hello.")).request.tools, ...(await builtInTools(config, secretsOf(config)))];
  },
};
