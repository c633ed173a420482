import { expect } from "vitest";
import { TAGS } from "../../../src/core/chat/board.ts";
import { boardOf } from "../../support/board.ts";
import { test } from "../../support/concurrent.ts";
import { discreet, risky, runs } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { everythingIn } from "../../support/tool-user.ts";

test("the forum is made for the first task, and each post begins with its description and its tag", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  const board = boardOf(stage);
  await stage.idle();
  expect(board.forum()).toBeUndefined();
  const keys = Array.from({ length: 50 }, (_, index) => `t${index}`);
  await board.open(keys);
  await stage.idle();

  expect(board.forum()?.tags?.map(({ name }) => name)).toEqual(TAGS);
  expect([discord.owner, discord.bob].map((person) => discord.canSee(person, discord.channel("tasks")))).toEqual([
    true,
    false,
  ]);
  const shown = board
    .posts()
    .map((post) => [post.name, discord.tagsOf(post), post.messages.map(({ content }) => content)]);
  expect(shown.sort()).toEqual(keys.map((key) => [`Part ${key}`, ["Waiting"], [`About ${key}.`]]).sort());
  expect(board.posts().every(({ id, messages }) => messages[0].id === id)).toBe(true);
  expect(discord.requests.filter(({ line }) => /^PATCH \/channels\/\d+$/.test(line))).toEqual([]);
});

test("writing in a post reaches its task, whose agent answers through a webhook", async (context) => {
  const stage = await startStage(context);
  const board = boardOf(stage);
  await board.open(["a", "b"]);
  const post = await board.placeOf("a");
  expect((await stage.ask("Use the north quay.", "Done.", { channel: post })).webhookId).toBeDefined();
  expect(await board.core.sessions.live("discord:#a")).toHaveLength(1);
  expect(everythingIn(stage.requests("agent")[0])).not.toContain("new post");
  await board.retag("a", "Working");
  await stage.until("the tag", () => stage.discord.tagsOf(post).join() === "Working");
});

test("a title stays text, within the length of a post's name", async (context) => {
  const stage = await startStage(context);
  const board = boardOf(stage);
  await board.open(["a"], { title: `**Ask**\n@everyone ${"long ".repeat(40)}` });
  expect((await board.placeOf("a")).name).toMatch(/^\*\*Ask\*\* @everyone long .{76}…$/);
});

test("the forum follows the entry channel, and its posts stay in use", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  const board = boardOf(stage);
  await board.open(["a"]);
  const post = await board.placeOf("a");
  discord.setOverwrites(stage.entry, [
    { id: discord.guild.id, deny: ["ViewChannel"] },
    ...[discord.bot, discord.bob].map(({ id }) => ({ id, allow: ["ViewChannel" as const] })),
  ]);
  await discord.gateway.flush();
  await board.say("a", "Still here.");
  await stage.waitForPost("Still here.", { channel: post });
  expect([discord.bob, discord.alice].map((person) => discord.canSee(person, post))).toEqual([true, false]);
});

test("a person's forum named tasks is left alone, and the bot's is made again once deleted", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  const theirs = discord.createChannel("tasks", { forum: true });
  const board = boardOf(stage);
  await board.open(["a"]);
  discord.deleteChannel((await board.placeOf("a")).parent);
  await stage.idle();
  expect(board.forum()).toBeUndefined();
  await board.open(["b"]);
  await board.retag("a", "Done");
  await board.say("a", "The rest of a.");
  expect((await board.placeOf("b")).parent).toBe(board.forum());
  await stage.waitForPost("-# Task: Part a\nThe rest of a.");
  await stage.idle();
  expect([theirs.tags, discord.threadsIn(theirs), await board.core.board.due()]).toEqual([[], [], []]);
});

test.for(["deleted", "locked", "deleted with its forum", "deleted while the bot is down"])(
  "the open card of a post that is %s is shown in place, and can be answered there",
  async (fate, context) => {
    const stage = await startStage(context, { agent: discreet });
    const { discord } = stage;
    const board = boardOf(stage);
    await board.open(["a"]);
    const post = await board.placeOf("a");
    await stage.ask(order(risky("one")), "Waiting for a go-ahead", { channel: post });
    await stage.idle();
    if (fate.endsWith("down")) await stage.stop();
    if (fate === "locked") discord.lockThread(post);
    else discord.deleteChannel(fate.endsWith("forum") ? post.parent : post);
    if (fate.endsWith("down")) await stage.start();

    const card = await stage.waitForPost(/-# Task: Part a\n.*Waiting for a go-ahead/s);
    // No person replies before the bot has heard which message it has sent.
    await stage.idle();
    await stage.ask("yes", /-# Task: Part a\nHeard/, { replyTo: card });
    await stage.idle();
    expect(runs(stage)).toEqual(["one"]);
    expect(stage.posts().filter(({ content }) => content.includes("rm -f"))).toContain(card);
  },
);

test.for(["deleted", "locked"])(
  "a message goes in place when only Discord's refusal says that its post is %s",
  async (fate, context) => {
    const stage = await startStage(context, { discord: { lacks: ["ManageThreads"] } });
    const { discord } = stage;
    const board = boardOf(stage);
    await board.open(["a"]);
    const post = await board.placeOf("a");
    await stage.idle();
    discord.gateway.drop({ stayDown: true });
    if (fate === "locked") discord.lockThread(post);
    else discord.deleteChannel(post);
    await board.say("a", "Where now?");
    await stage.waitForPost("-# Task: Part a\nWhere now?");
    discord.gateway.restore();
    await stage.idle();
    expect(stage.posts(discord.owner.dm)).toEqual([]);
  },
);

test("a post that is unlocked is used again", async (context) => {
  const stage = await startStage(context);
  const board = boardOf(stage);
  await board.open(["a"]);
  const post = await board.placeOf("a");
  stage.discord.lockThread(post);
  stage.discord.lockThread(post, false);
  await stage.ask("Go on.", "Done.", { channel: post });
});

test.for(["forum post", "plain thread"])(
  "a message in a %s that is still being opened reaches its task",
  async (place, context) => {
    const stage = await startStage(context, { discord: { forums: place === "forum post" } });
    const { discord } = stage;
    const board = boardOf(stage);
    discord.inject({ on: /^POST .*\/threads$/, times: 1, loseAnswer: "reset" });
    const found = Promise.withResolvers<void>();
    discord.inject({ on: /threads\/active/, heldUntil: found.promise });
    await board.open(["a"]);
    const thread = await stage.until("the thread", () => discord.channels.find(({ name }) => name === "Part a"));
    discord.owner.say(thread, "Early.");
    await stage.until("the turn", () => stage.requests("agent").length > 0);
    found.resolve();
    await stage.waitForPost("Done.", { channel: thread });
    expect((await board.core.conversations.inChannel(thread.id))?.id).toBe("discord:#a");
    expect(stage.posts(thread)[0].content).toBe("About a.");
  },
);

test("what was written in posts while the bot was down is caught up, in archived ones too", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  const board = boardOf(stage);
  await board.open(["a", "b"]);
  await stage.idle();
  await stage.stop();
  const posts = [...board.posts(), discord.owner.post(discord.channel("tasks"), "Paint the hull", "In blue.")];
  for (const post of posts.slice(0, 2)) discord.owner.say(post, "Missed.");
  for (const post of posts.slice(1)) discord.archiveThread(post);
  await stage.start();
  for (const channel of posts) await stage.waitForPost("Done.", { channel });
  expect(await boardOf(stage).core.sessions.live("discord:#b")).toHaveLength(1);
});

test.for(["at once", "first", "late"])(
  "a person's post whose starter comes %s goes to the coordinator, to be planned",
  async (when, context) => {
    const stage = await startStage(context);
    const { discord } = stage;
    await boardOf(stage).open(["a"]);
    await stage.idle();
    const lag = when === "late" ? Promise.resolve().then(() => stage.idle()) : undefined;
    const channel = discord.owner.post(discord.channel("tasks"), "Paint the hull", "In blue.", {
      starterFirst: when === "first",
      lag,
    });
    await stage.waitForPost("Done.", { channel });
    await stage.ask("And the deck.", "Done.", { channel });
    const [first, second, ...more] = stage.requests("agent").map(({ text }) => text);
    expect(first).toMatch(/Paint the hull.*<rt:note .*new post on the task board/s);
    expect(first).toContain("In blue.");
    expect([second.includes("new post"), more]).toEqual([false, []]);
  },
);

test("a slash command in a post acts on its task", async (context) => {
  const stage = await startStage(context, { agent: () => new Promise(() => {}) });
  const { owner } = stage.discord;
  const board = boardOf(stage);
  await board.open(["a"]);
  const post = await board.placeOf("a");
  owner.say(post, "Work.");
  await stage.until("the turn", () => stage.requests("agent").length > 0);
  const { replies } = await owner.run(post, "/roundtable stop");
  await stage.until("the answer", () => replies[0]?.content.includes("Stopped"));
});
