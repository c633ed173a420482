import { expect } from "vitest";
import type { Channel, LoopbackDiscord, Person } from "../../../src/testing/index.ts";
import { boardOf } from "../../support/board.ts";
import { test } from "../../support/concurrent.ts";
import { discreet, risky, runs } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";

const config = ({ alice }: LoopbackDiscord) => ({
  agents: [{ name: "editor", displayName: "Editor", prompt: "You edit prose." }],
  access: { members: { users: [alice.id] } },
});
const speaker = ({ id, name }: Person) => ({ id, name, tier: "member" as const });

/** Has the bot answer in a channel, so that there is a conversation. */
async function talkIn(stage: Stage, channel: Channel): Promise<Channel> {
  stage.discord.owner.say(channel, `<@${stage.discord.bot.id}> hello`);
  await stage.idle();
  return channel;
}

function closeToAlice({ discord }: Stage, channel: Channel): Channel {
  discord.setOverwrites(channel, [
    { id: discord.guild.id, deny: ["ViewChannel"] },
    ...[discord.bot, discord.owner].map(({ id }) => ({ id, allow: ["ViewChannel" as const] })),
  ]);
  return channel;
}

test("the forum takes the tasks of an agent's channel, of a public thread and of one of its own posts", async (context) => {
  const stage = await startStage(context, { config });
  const { discord } = stage;
  const board = boardOf(stage);
  await board.open(["a"], { from: discord.channel("editor") });
  await board.open(["b"], { from: await talkIn(stage, discord.owner.openThread(stage.entry, "aside")) });
  await board.open(["c"], { from: await board.placeOf("a") });
  for (const key of ["a", "b", "c"]) expect((await board.placeOf(key)).parent).toBe(board.forum());
});

test("a channel that other people see than the forum gets plain threads, whose tags cost nothing", async (context) => {
  const stage = await startStage(context, { config });
  const { discord } = stage;
  const board = boardOf(stage);
  const [closed, open] = [closeToAlice(stage, discord.channel("editor")), discord.channel("general")];
  await talkIn(stage, open);
  await board.open(["a"], { from: closed });
  await board.open(["b"], { from: discord.threadsIn(open)[0] });
  expect([(await board.placeOf("a")).parent, (await board.placeOf("b")).parent]).toEqual([closed, open]);
  await stage.ask("Steer.", "Done.", { channel: await board.placeOf("a") });
  await stage.idle();
  const before = discord.requests.length;
  await board.retag("a", "Done");
  await stage.idle();
  const { id } = await board.placeOf("a");
  expect(discord.requests.slice(before).filter(({ line }) => line.includes(id))).toEqual([]);
  expect([board.forum(), await board.core.board.due()]).toEqual([undefined, []]);
});

test("a server that refuses forums is asked once, and gets plain threads", async (context) => {
  const stage = await startStage(context, { discord: { forums: false } });
  const { discord } = stage;
  await boardOf(stage).open(["a", "b", "c"]);
  await stage.idle();
  const said = discord.threadsIn(stage.entry).map((thread) => stage.posts(thread)[0].content);
  expect(said.sort()).toEqual(["About a.", "About b.", "About c."]);
  expect(discord.requests.filter(({ status }) => status === 400)).toHaveLength(1);
  expect(stage.posts(discord.owner.dm)).toEqual([]);
});

test("a post that is refused gets a plain thread, and without that stands in its parent's channel", async (context) => {
  const stage = await startStage(context, { config });
  const { discord } = stage;
  const board = boardOf(stage);
  const from = discord.channel("editor");
  discord.inject({ on: /^POST .*\/threads$/, times: 3, status: 400, code: 160006 });
  await board.open(["a"], { from });
  expect(await board.placeOf("a")).toBe(from);
  await board.open(["b"], { from });
  expect((await board.placeOf("b")).parent).toBe(from);
  await board.say("a", "More.");
  await stage.waitForPost("-# Task: Part a\nMore.", { channel: from });
});

test.for(["direct message", "private thread", "voice channel's chat"])(
  "tasks from a %s stay there, each named, and a reply answers its own task's card",
  async (place, context) => {
    const stage = await startStage(context, { config, agent: discreet });
    const { discord } = stage;
    const board = boardOf(stage);
    const make = {
      "direct message": () => discord.owner.dm,
      "private thread": () => discord.owner.openThread(stage.entry, "secret", { private: true }),
      "voice channel's chat": () => discord.createChannel("bridge", { voice: true }),
    };
    const channel = await talkIn(stage, make[place]());
    const channels = discord.channels.length;
    await board.open(["a", "b"], { from: channel });
    const cards = [];
    for (const key of ["a", "b"]) {
      const replyTo = await stage.waitForPost(`-# Task: Part ${key}\nAbout ${key}.`, { channel });
      await stage.idle();
      cards.push(await stage.ask(order(risky(key)), "Waiting for a go-ahead", { channel, replyTo }));
    }
    expect(cards[0].content).toContain("-# Task: Part a\n");
    await stage.idle();
    await stage.ask("yes", "-# Task: Part a\nHeard", { channel, replyTo: cards[0] });
    expect(runs(stage)).toEqual(["a"]);
    await discord.owner.press(cards[1], "Approve");
    await stage.waitForPost("-# Task: Part b\nHeard", { channel });
    expect([runs(stage), discord.channels.length]).toEqual([["a", "b"], channels]);
    expect(stage.posts().filter(({ content }) => content.includes("Part"))).toEqual([]);
  },
);

test("a full page in place still names its task", async (context) => {
  const stage = await startStage(context);
  const board = boardOf(stage);
  const channel = await talkIn(stage, stage.discord.owner.dm);
  await board.open(["a"], { from: channel, title: "T".repeat(200) });
  await board.say("a", "x".repeat(1850), { ping: stage.discord.owner.id, footer: "f".repeat(110) });
  expect((await stage.waitForPost("xxx", { channel })).content).toContain("-# Task: T");
});

test("once a project's channel is closed to some, nothing more of it goes to the forum", async (context) => {
  const stage = await startStage(context, { config });
  const board = boardOf(stage);
  const from = stage.discord.channel("editor");
  await board.open(["a"], { from });
  const post = await board.placeOf("a");
  closeToAlice(stage, from);
  await stage.idle();
  await board.say("a", "For fewer eyes.");
  await stage.waitForPost("For fewer eyes.", { channel: from });
  expect(post.messages).toHaveLength(1);
});

test("a post is seen and searched by those who may do that where its project began", async (context) => {
  const stage = await startStage(context, { config });
  const { discord } = stage;
  const { alice, owner } = discord;
  const board = boardOf(stage);
  const origins = {
    open: stage.entry,
    closed: closeToAlice(stage, discord.channel("editor")),
    direct: await talkIn(stage, owner.dm),
    secret: await talkIn(stage, owner.openThread(stage.entry, "secret", { private: true })),
  };
  const keys = Object.keys(origins);
  for (const [key, from] of Object.entries(origins)) await board.open([key], { from });
  const posts = await Promise.all(keys.map(board.conversation));
  await stage.idle();
  const seenBy = (person: Person) => Promise.all(posts.map((post) => board.surface.canSee(speaker(person), post)));
  const foundBy = async (person: Person, here: string) =>
    (await board.surface.searchable(speaker(person), posts, await board.conversation(here))).map(
      (post) => keys[posts.indexOf(post)],
    );

  expect(await seenBy(alice)).toEqual([true, false, false, false]);
  expect(await seenBy(owner)).toEqual([true, true, true, true]);
  expect(await foundBy(alice, "open")).toEqual(["open"]);
  expect(await foundBy(owner, "open")).toEqual(["open", "closed"]);
  expect(await foundBy(owner, "direct")).toEqual(["open", "closed", "direct"]);
  expect(await foundBy(owner, "secret")).toEqual(["open", "closed", "secret"]);
  closeToAlice(stage, discord.channel("tasks"));
  expect([await foundBy(alice, "open"), (await seenBy(alice))[0]]).toEqual([[], false]);
});

test("for a post in place, typing, edits and later messages are those of the channel around it", async (context) => {
  const stage = await startStage(context);
  const { owner } = stage.discord;
  const board = boardOf(stage);
  const channel = await talkIn(stage, owner.dm);
  await board.open(["a", "b"], { from: channel });
  const [a, b] = await Promise.all(["a", "b"].map((key) => stage.waitForPost(`About ${key}.`, { channel })));
  await stage.idle();
  const first = owner.say(channel, "first", { replyTo: a });
  owner.say(channel, "for b", { replyTo: b });
  owner.say(channel, "for a", { replyTo: a });
  owner.say(channel, "for anyone");
  owner.edit(first, "changed");
  await stage.idle();

  const post = await board.conversation("a");
  const later = (await board.surface.writtenAfter(post, first.id)).filter(({ author }) => author.id === owner.id);
  expect(later.map(({ text }) => text).sort()).toEqual(["for a", "for anyone"]);
  expect(await board.surface.changeTo(post, first.id)).toEqual({ text: "changed" });
  const typed = channel.typing.length;
  await board.surface.typing(post);
  expect([channel.typing.length, board.surface.linkTo(post)]).toEqual([typed + 1, undefined]);
});
