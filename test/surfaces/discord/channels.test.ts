import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";

const agentsNamed = (...names: string[]) => names.map((name) => ({ name, displayName: name, prompt: "You help." }));
const VIEW = ["ViewChannel"] as const;

/** The names of the channels and categories that a person sees, besides the server's own #general. */
function seenBy({ discord }: Stage, person: "owner" | "alice" | "bob") {
  const seen = discord.channels.filter(
    (it) => it.guild && it.name !== "general" && discord.canSee(discord[person], it),
  );
  return seen.map(({ name }) => name).sort();
}

test("the bot's channels are for those with access, and follow it when it changes", async (context) => {
  const all = ["Agents", "cook", "dashboard", "roundtable"];
  const forMembers = all.filter((name) => name !== "dashboard");
  const stage = await startStage(context, {
    config: { agents: agentsNamed("cook") },
    discord: { roles: { bob: ["crew"] } },
  });
  const { discord } = stage;
  const restartWith = (access: object) => {
    stage.configure({ access });
    return stage.restart();
  };
  expect([seenBy(stage, "owner"), seenBy(stage, "alice"), seenBy(stage, "bob")]).toEqual([all, [], []]);

  stage.entry.topic = "A topic of the owner's own";
  await restartWith({ admins: { users: [discord.alice.id] }, members: { roles: [discord.guild.id] } });
  expect([seenBy(stage, "alice"), seenBy(stage, "bob")]).toEqual([all, forMembers]);

  await restartWith({ members: { roles: [discord.roleId("crew")] } });
  expect([seenBy(stage, "owner"), seenBy(stage, "alice"), seenBy(stage, "bob")]).toEqual([all, [], forMembers]);
});

test("channels follow a chosen entry channel; one changed by hand follows only restrictions", async (context) => {
  const stage = await createStage(context);
  const { discord } = stage;
  const closed = { id: discord.guild.id, deny: [...VIEW] };
  const letIn = ({ id }: { id: string }) => ({ id, allow: [...VIEW] });
  const bot = letIn(discord.bot);
  const lobby = discord.createChannel("lobby", { overwrites: [closed, bot, letIn(discord.alice)] });
  stage.configure({ agents: agentsNamed("baker", "cook"), discord: { entryChannel: lobby.id } });
  await stage.start();
  expect(seenBy(stage, "alice")).toEqual(["Agents", "baker", "cook", "lobby"]);
  expect(seenBy(stage, "bob")).toEqual([]);

  discord.setOverwrites(discord.channel("cook"), [closed, bot, letIn(discord.alice), letIn(discord.otherBot)]);
  discord.setOverwrites(lobby, [closed, bot, letIn(discord.bob)]);
  await stage.until("the channels to close to Alice", () => seenBy(stage, "alice").length === 0);
  await stage.idle();
  expect(seenBy(stage, "bob")).toEqual(["Agents", "baker", "lobby"]);
  await stage.ask("hello", "Done.", { channel: discord.channel("cook") });
});

test("more than 50 agents spill into a second category, and a restart makes only what is missing", async (context) => {
  const names = Array.from({ length: 53 }, (_, index) => `agent-${index + 10}`);
  const stage = await startStage(context, { config: { agents: agentsNamed(...names) } });
  const { discord } = stage;
  const sizeOf = (category: string) => discord.channels.filter(({ parent }) => parent?.name === category).length;
  expect([sizeOf("Agents"), sizeOf("Agents 2")]).toEqual([50, 3]);
  expect(seenBy(stage, "alice")).toEqual([]);

  await stage.stop();
  discord.deleteChannel(discord.channel("agent-10"));
  await stage.start();
  expect([sizeOf("Agents"), sizeOf("Agents 2")]).toEqual([50, 3]);
  const reply = await stage.ask("hello", "Done.", { channel: discord.channel("agent-62") });
  expect(reply.author.name).toBe("agent-62");
  const { system } = stage.requests("agent")[0];
  expect(system).toMatch(/- agent-10 [\s\S]*and more: see agent_list/);
  expect(system).not.toContain("agent-61");
});

test("channels that only look like the bot's are left alone", async (context) => {
  const stage = await createStage(context, { config: { agents: agentsNamed("cook") } });
  const { discord } = stage;
  const theirs = [discord.createChannel("roundtable"), discord.createChannel("cook")];
  theirs[0].topic = "Talk to the coordinator of your Roundtable here.";
  await stage.start();
  for (const channel of theirs) discord.owner.say(channel, "anyone there?");
  const ours = discord.channels.findLast(({ name }) => name === "roundtable");
  await stage.ask("hello", "Done.", { channel: ours });
  expect(theirs.flatMap((channel) => stage.posts(channel))).toEqual([]);
  expect(stage.requests("agent")).toHaveLength(1);
});

test("among several servers the bot asks which to use, and then remembers", async (context) => {
  const stage = await createStage(context, { discord: { guilds: ["Harbour", "Hill"] } });
  const [harbour, hill] = stage.discord.guilds;
  const refused = await stage.run(["start"]);
  expect(refused.code).toBe(1);
  expect(refused.output).toContain(`Harbour (${harbour.id}), Hill (${hill.id})`);
  expect(refused.output).toContain("Set discord.guild");

  stage.configure({ discord: { guild: hill.id } });
  await stage.start();
  stage.configure();
  await stage.restart();
  await stage.ask("hello", "Done.");
  expect(stage.discord.channels.filter(({ guild }) => guild === harbour).map(({ name }) => name)).toEqual(["general"]);
  expect((await stage.run(["doctor"])).stdout).toContain("✓ Discord server: Hill");
});

test("an entry channel that the bot cannot see stops the start", async (context) => {
  const stage = await createStage(context);
  const { discord } = stage;
  const hidden = discord.createChannel("hidden", { overwrites: [{ id: discord.guild.id, deny: [...VIEW] }] });
  stage.configure({ discord: { entryChannel: hidden.id } });
  const { code, output } = await stage.run(["start"]);
  expect(code).toBe(1);
  expect(output).toMatch(/✗ config discord\.entryChannel: .*\n +.*let the bot view the channel/);
  expect((await stage.run(["doctor"])).stdout).toContain(`(${hidden.id}) is hidden from the bot`);
});

test.for(["roundtable", "Agents", "editor"])(
  "%s is made once, though both Discord's answer and its event are lost",
  async (name, context) => {
    const stage = await createStage(context, { config: { agents: agentsNamed("editor") } });
    const { discord } = stage;
    discord.inject({
      on: ({ line, body }) => {
        const makesIt = /^POST \/guilds\/\d+\/channels$/.test(line) && (body as { name: string }).name === name;
        if (makesIt) discord.gateway.silence();
        return makesIt;
      },
      times: 1,
      loseAnswer: "reset",
    });
    await stage.start();
    expect(seenBy(stage, "owner")).toEqual(["Agents", "dashboard", "editor", "roundtable"]);
  },
);

test("the bot makes a category of its own beside a person's, also one that lets it in", async (context) => {
  const stage = await createStage(context, { config: { agents: agentsNamed("cook") } });
  const { discord } = stage;
  const theirs = discord.createChannel("agents", {
    category: true,
    overwrites: [{ id: discord.bot.id, allow: [...VIEW] }],
  });
  await stage.start();
  expect(discord.channel("cook").parent?.name).toBe("Agents");
  expect(discord.channels.filter(({ parent }) => parent === theirs)).toEqual([]);
});

test.for([[[]], [["EmbedLinks"]]] as const)(
  "a change of access keeps the other permissions that people set, where the bot lacks %j",
  async ([lacks], context) => {
    const stage = await startStage(context, {
      config: ({ alice }) => ({ agents: agentsNamed("cook"), access: { members: { users: [alice.id] } } }),
      discord: { lacks: [...lacks] },
    });
    const { alice, bob, otherBot } = stage.discord;
    const channels = [stage.entry, stage.discord.channel("cook")];
    const noLinks = { id: otherBot.id, type: 1 as const, allow: "0", deny: String(1 << 14) };
    const noFiles = String(1 << 15);
    await stage.stop();
    for (const channel of channels) {
      channel.overwrites = [
        ...channel.overwrites.map((it) => (it.id === alice.id ? { ...it, deny: noFiles } : it)),
        noLinks,
      ];
    }
    stage.configure({ access: { members: { users: [bob.id] } } });
    await stage.start();
    expect([seenBy(stage, "alice"), seenBy(stage, "bob")]).toEqual([[], ["Agents", "cook", "roundtable"]]);
    for (const { overwrites } of channels) {
      expect(overwrites).toEqual(
        expect.arrayContaining([noLinks, { id: alice.id, type: 1, allow: "0", deny: noFiles }]),
      );
    }
  },
);

test("a refusal to change who sees the entry channel is reported, and the bot starts all the same", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  discord.inject({ on: /^(PATCH|PUT) \/channels\/\d+(\/permissions.*)?$/, status: 403, code: 50013 });
  stage.configure({ access: { members: { users: [discord.alice.id] } } });
  await stage.restart();
  await stage.waitForPost("could not change who sees #roundtable", { channel: discord.owner.dm });
  await stage.ask("hello", "Done.");
});
