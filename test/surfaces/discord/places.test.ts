import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const editor = { name: "editor", displayName: "Editor", prompt: "You edit prose." };
const withAlice = (discord) => ({ agents: [editor], access: { members: { users: [discord.alice.id] } } });
const file = (data) => ({ files: [{ name: "notes.txt", data, contentType: "text/plain" }] });

test("a reply carries what it answers, a forward is a quotation, and mentions are names", async (context) => {
  const stage = await startStage(context);
  const { turn } = toolUser(stage);
  const { bob } = stage.discord;
  const remark = bob.say(stage.entry, "The tide turns at six", file("Springs on Friday"));
  const reply = await turn(`is ${bob.mention} right, <@${stage.discord.bot.id}>?`, { replyTo: remark });
  expect(reply.text).toMatch(/<rt:reply-to label="bob">\nThe tide turns at six.*Springs on Friday/is);
  expect(reply.text).toContain(`is @${bob.name} right`);
  expect(reply.text).not.toContain("workspace");

  const elsewhere = bob.say(stage.discord.createChannel("news"), "Gale warning", file("Force nine"));
  expect((await turn("", { forward: elsewhere })).text).toMatch(/<rt:forward .*>\nGale warning.*Force nine/s);
});

test("a queued message is taken as edited, or dropped when it is deleted", async (context) => {
  const release = Promise.withResolvers<string>();
  const stage = await startStage(context, {
    agent: ({ text }) => (text.includes("first") ? release.promise : "Next."),
  });
  const { owner } = stage.discord;
  owner.say(stage.entry, "first");
  await stage.until("the first turn", () => stage.requests("agent").length > 0);
  const [edited, deleted] = [owner.say(stage.entry, "to Cork"), owner.say(stage.entry, "never mind")];
  owner.edit(edited, "to Brest");
  owner.delete(deleted);
  await stage.heardAll();
  release.resolve("Done.");
  await stage.waitForPost("Next.");
  expect(stage.requests("agent")[1].text).toContain("to Brest");
  expect(everythingIn(stage.requests("agent")[1])).not.toMatch(/Cork|never mind/);
});

test("a thread is its own conversation with the channel's agent, from its opening message", async (context) => {
  const stage = await startStage(context, { config: withAlice });
  const { turn } = toolUser(stage);
  const { owner, bob } = stage.discord;
  const channel = await stage.until("#editor", () => stage.discord.channels.find(({ name }) => name === "editor"));
  await turn("remember Fastnet", { channel });
  const thread = owner.openThread(channel, "draft", {
    from: bob.say(channel, "My draft", file("It was a dark night")),
  });

  const first = await turn("any good?", { channel: thread });
  expect(first.system).toContain("You edit prose.");
  expect(first.text).toMatch(/My draft.*dark night/s);
  expect(everythingIn(first)).not.toContain("Fastnet");
  const second = await turn("", { channel: thread });
  expect(everythingIn(second).match(/dark night/g)).toHaveLength(1);
  expect(everythingIn(await turn("", { channel }))).not.toContain("any good?");
  expect((await turn("", { channel: owner.openThread(channel, "Commas") })).text).toContain("Commas");
});

test("direct messages are private, a mention elsewhere is answered in a thread, and strangers get neither", async (context) => {
  const stage = await startStage(context, { config: withAlice });
  const { turn } = toolUser(stage);
  const { alice, bob, owner, bot } = stage.discord;
  const lounge = stage.discord.createChannel("lounge");
  bob.say(bob.dm, "hello");
  bob.say(lounge, `<@${bot.id}> hello`);
  alice.say(lounge, "not for the bot");

  await turn("my secret is Fastnet", { as: alice, channel: alice.dm });
  expect(everythingIn(await turn("", { as: alice, channel: alice.dm }))).toContain("Fastnet");
  expect(everythingIn(await turn("", { channel: owner.dm }))).not.toContain("Fastnet");
  expect(everythingIn(await turn("", { as: alice }))).not.toContain("Fastnet");

  const mention = alice.say(lounge, `<@${bot.id}> when is high water?`);
  const thread = await stage.until("a thread", () => stage.discord.channels.find(({ id }) => id === mention.id));
  await stage.waitForPost("Done.", { channel: thread });
  expect(everythingIn(await turn("and low?", { as: alice, channel: thread }))).toContain("high water");
  expect([...stage.posts(lounge), ...stage.posts(bob.dm)]).toEqual([]);
  expect(stage.requests("agent").map(everythingIn).join()).not.toMatch(/hello|not for the bot/);
});
