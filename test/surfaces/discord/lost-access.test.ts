import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { answered, echo } from "../../support/echo.ts";
import { startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const cook = { agents: [{ name: "cook", displayName: "Cook", prompt: "You cook." }] };

test.for(["up", "down"])(
  "a kick while the gateway is %s is reported, and a re-invite loses and doubles nothing",
  async (gateway, context) => {
    const gate = Promise.withResolvers<void>();
    const stage = await startStage(context, {
      config: cook,
      agent: (request) => gate.promise.then(() => echo(request)),
    });
    const { discord, entry } = stage;
    const channels = () => discord.channels.filter(({ guild }) => guild).map(({ name }) => name);
    const before = channels();
    discord.owner.say(entry, "m1");
    await stage.until("the turn", () => stage.requests("agent").length);
    if (gateway === "down") discord.gateway.drop({ resumable: false });
    const invite = discord.kick();
    await stage.time.hurry(stage.waitForPost(/removed.*oauth2\/authorize/, { channel: discord.owner.dm }));
    gate.resolve();
    await stage.until("the turn to end", () => stage.bot.output.includes("turn answered"));
    discord.owner.say(entry, "m2");
    invite();
    await stage.time.hurry(stage.waitForPost("m2."));
    discord.setOverwrites(discord.channel("general"), []);
    await stage.idle();
    expect([channels(), answered(stage)]).toEqual([before, ["m1", "m2"]]);
    expect(discord.commandsIn(entry)).toContain("roundtable");
  },
);

test("a hidden entry channel locks nobody out, is reported, and is caught up when it comes back", async (context) => {
  const stage = await startStage(context, { config: cook, agent: echo });
  const { discord, entry } = stage;
  const { owner, bot, alice, guild } = discord;
  const rules = () => structuredClone(["cook", "Agents", "dashboard"].map((name) => discord.channel(name).overwrites));
  const before = rules();
  const letIn = (...ids: string[]) =>
    discord.setOverwrites(entry, [
      { id: guild.id, deny: ["ViewChannel"] },
      ...ids.map((id) => ({ id, allow: ["ViewChannel" as const] })),
    ]);
  await stage.idle();
  letIn(owner.id);
  await stage.waitForPost(`can no longer see <#${entry.id}>`, { channel: owner.dm });
  await stage.idle();
  expect(rules()).toEqual(before);
  expect((await stage.run(["doctor"])).stdout).toMatch(/✗ permissions: the entry channel .* is hidden/);

  owner.say(entry, "m1");
  const thread = owner.openThread(entry, "meanwhile");
  owner.say(thread, "m2");
  letIn(owner.id, bot.id, alice.id);
  await stage.waitForPost("m1.");
  await stage.waitForPost("m2.", { channel: thread });
  await stage.idle();
  expect(discord.canSee(alice, discord.channel("cook"))).toBe(true);

  await stage.stop();
  discord.deleteChannel(entry);
  expect((await stage.run(["doctor"])).code).toBe(0);
});

test.for([
  ["is denied", /^\w+ \/channels\/\d+\/webhooks$/, 403, 50013],
  ["stays unknown", /^\w+ \/webhooks\//, 404, 10015],
  ["has a bad token", /^\w+ \/webhooks\//, 401, 50027],
] as const)(
  "where the webhook %s, the agent speaks as the bot, and finishes its draft in place",
  async ([, on, status, code], context) => {
    const more = Promise.withResolvers<string>();
    const stage = await startStage(context, {
      config: cook,
      agent: () => ({ text: "Take two eggs ", more: more.promise }),
    });
    const channel = stage.discord.channel("cook");
    await stage.idle();
    const lift = stage.discord.inject({ on, status, code });
    const draft = await stage.ask("Omelette?", "Take two eggs", { channel });
    await stage.until("the log", () => stage.bot.output.includes("speaks as the bot"));
    lift();
    stage.time.advance(6 * 60_000);
    more.resolve("and whisk.");
    await stage.waitForPost("and whisk.", { channel });
    await stage.idle();
    expect(stage.posts(channel)).toEqual([draft]);
    expect([draft.author, draft.content]).toEqual([stage.discord.bot, expect.stringMatching(/^\*\*Cook\*\*\nTake/)]);
    expect((await stage.ask("Again", "Take two", { channel })).author.name).toBe("Cook");
  },
);

test.for(["voice", "text"])(
  "in a %s channel without threads, mentions and replies are answered in place, and nothing else",
  async (kind, context) => {
    const stage = await startStage(context, { agent: echo, discord: { lacks: ["CreatePublicThreads"] } });
    const { discord } = stage;
    const channel = discord.createChannel("lounge", { voice: kind === "voice" });
    const reply = await stage.ask(`<@${discord.bot.id}> m1`, "m1.", { channel });
    discord.owner.say(channel, "m2");
    await stage.ask("m3", /^heard.*m3/, { channel, replyTo: reply });
    expect(stage.requests("agent").map(everythingIn).join()).not.toMatch(/\bm2\b/);

    stage.configure({ access: { members: { users: [discord.alice.id] } } });
    await stage.restart();
    expect(channel.overwrites).toEqual([]);
  },
);

test("research that gets no thread is shown in the channel", async (context) => {
  const stage = await startStage(context, {
    discord: { lacks: ["CreatePublicThreads"] },
    worker: () => "High water is at six.",
  });
  await toolUser(stage).use("delegate_task", { title: "Tides", task: "Find the tides." });
  await stage.waitForPost("High water is at six.");
});

test("where the webhook keeps failing while Discord is up, the agent speaks as the bot, once", async (context) => {
  const more = Promise.withResolvers<string>();
  const stage = await startStage(context, {
    config: cook,
    agent: () => ({ text: "Take two eggs ", more: more.promise }),
  });
  const channel = stage.discord.channel("cook");
  const shown = () => stage.posts(channel).map(({ content }) => content.split("\n-# ")[0]);
  const asBot = "**Cook**\nTake two eggs and whisk.";
  await stage.ask("Omelette?", "Take two eggs", { channel });
  stage.discord.inject({ on: /^\w+ \/webhooks\//, status: 500 });
  more.resolve("and whisk.");
  await stage.time.hurry(stage.waitForPost("and whisk.", { channel }));
  await stage.idle();
  expect(shown()).toEqual([asBot]);

  stage.time.advance(6 * 60_000);
  await stage.time.hurry(stage.ask("Again", "and whisk.", { channel }));
  await stage.idle();
  expect(shown()).toEqual([asBot, asBot]);
});

test("an outage of all Discord does not cost an agent its webhook", async (context) => {
  const more = Promise.withResolvers<string>();
  const stage = await startStage(context, { agent: () => ({ text: "Take two eggs ", more: more.promise }) });
  const draft = await stage.ask("Omelette?", "Take two eggs");
  const lift = stage.discord.inject({ on: /./, status: 503 });
  more.resolve("and whisk.");
  const edits = () => stage.discord.requests.filter(({ line }) => line.startsWith("PATCH /webhooks/"));
  // An outage that ended between an edit and the bot's look at the channel would seem to be the webhook's alone.
  const hasLooked = () =>
    stage.discord.requests
      .slice(stage.discord.requests.indexOf(edits().at(-1)))
      .some(({ line, status }) => line === `GET /channels/${stage.entry.id}` && status === 503);
  await stage.time.hurry(stage.until("five edits", () => edits().length >= 5 && hasLooked()));
  lift();
  expect(await stage.time.hurry(stage.waitForPost("and whisk."))).toBe(draft);
});
