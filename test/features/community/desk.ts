import type { TestContext } from "vitest";
import type { Channel, Message, Person, SayOptions } from "../../../src/testing/index.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { createStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

/** Desk is open to guests in #support and the forum #help. Alice is a member, and Bob has no access. */
export async function openDesk(context: TestContext, { dialect = "sqlite", access = {}, desk = {}, ...more } = {}) {
  const stage = await createStage(context, { discord: { roles: { alice: ["Staff"] } } });
  const { discord } = stage;
  const [support, forum] = [discord.createChannel("support"), discord.createChannel("help", { forum: true })];
  const agent = { name: "desk", displayName: "Desk", prompt: "You help visitors.", model: "scripted/second" };
  stage.configure({
    database: { url: dialect === "postgres" ? await postgresDatabase(context) : undefined },
    access: {
      members: { roles: [discord.roleId("Staff")] },
      ...(typeof access === "function" ? access(discord) : access),
    },
    agents: [{ ...agent, access: "guest", channels: [support.id, forum.id], ...desk }],
    knowledge: { faq: { tier: "guest" } },
    ...more,
  });
  stage.project.write("data/knowledge/faq/hours.md", "The office opens at eight.");
  stage.project.write("data/knowledge/staff/safe.md", "The office safe opens with 7731.");
  const user = toolUser(stage);
  await stage.start();
  await stage.idle();
  await stage.until("the documents to be read", () => stage.bot.output.includes("knowledge: up to date"));

  const bot = `<@${discord.bot.id}>`;
  const threadOn = (message: Message) => discord.channels.find(({ id }) => id === message.id);
  /** Says something, and waits until the bot has done all that follows from it. */
  async function say(as: Person, channel: Channel, text: string, options?: SayOptions) {
    const message = as.say(channel, text, options);
    await stage.idle();
    return message;
  }
  /** Gives the thread that it opens. */
  const mention = async (as: Person, text = "Hello?") => threadOn(await say(as, support, `${bot} ${text}`));
  const requests = () => stage.requests("agent").filter(({ model }) => model === "second");
  const said = (channel: Channel) => stage.posts(channel).map(({ content }) => content);
  return { stage, discord, support, forum, bot, say, mention, threadOn, requests, said, ...user };
}
