// From a message until the answer is in Discord, in a turn with one call.
import { builtInTools } from "../../src/cli/doctor/built-in-tools.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { secretsOf } from "../../src/config/secrets.ts";
import { agentsOf } from "./installation.ts";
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

/** It is offered only in the server's own channels. */
const askHuman: Case = {
  name: "ask_human",
  async prepare(site) {
    const { stage } = site;
    const { discord } = stage;
    const channel = discord.createChannel(site.newName());
    const desk = {
      name: site.newName(),
      displayName: "Desk",
      prompt: "You help.",
      access: "guest",
      channels: [channel.id],
    };
    await site.restart({ agents: [...agentsOf(site), desk] });
    stage.agent = ({ toolResult }) => toolResult ?? { toolCalls: [{ name: "ask_human", args: { summary: "Help." } }] };
    return async () => {
      const asked = discord.bob.say(channel, `<@${discord.bot.id}> Is anyone there?`);
      const thread = await stage.until("the thread", () => discord.channels.find(({ id }) => id === asked.id));
      return (await stage.waitForPost("A person is needed", { channel: thread })).createdAt - asked.createdAt;
    };
  },
  once: true,
};

export const tools: Group = {
  cases: [
    ...plainTurns,
    ...Object.entries({ ...teamTools, ...workspaceTools, ...repositoryTools, ...settingsTools, ...outsideTools }).map(
      ([name, how]) => toolCase(name, how),
    ),
    ...projectTools,
    askHuman,
  ],
  /** Some are offered only now and then. */
  async offered(site) {
    const config = parseConfig({ model: "any/model" }, site.stage.project.path("."));
    return [...(await site.turn("Hello.")).request.tools, ...(await builtInTools(config, secretsOf(config)))];
  },
};
