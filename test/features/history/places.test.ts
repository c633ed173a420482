import { describe, expect, type TestContext } from "vitest";
import { DAY, HOUR } from "../../../src/lib/time.ts";
import { DIALECTS } from "../../store/setup.ts";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { createStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

const NOTHING = "Nothing matches.";

/** #general is listed, Alice is a member and Bob has no access. The bot has not been started. */
async function setUp(context: TestContext, dialect = "sqlite") {
  const stage = await createStage(context, { startsAt: Date.parse("2027-03-01T12:00Z") });
  const { alice } = stage.discord;
  const general = stage.discord.channel("general");
  const url = dialect === "postgres" ? await postgresDatabase(context) : undefined;
  const list = (...channels: string[]) =>
    stage.configure({
      database: { url },
      timeZone: "Pacific/Auckland",
      access: { members: { users: [alice.id] } },
      history: { channels },
    });
  list(general.id);
  const user = toolUser(stage);
  const find = (query: string, more = {}, where = {}) => user.use("history_search", { query, ...more }, where);
  const start = async () => {
    await stage.start();
    await stage.idle();
  };
  return { stage, general, list, find, start, ...user };
}

describe.for(DIALECTS)("on %s", (dialect) => {
  test("a listed channel is searched back through its past, by words, speaker and date, with the talk around a hit", async (context) => {
    const { stage, general, find, start } = await setUp(context, dialect);
    const { alice, owner, bob } = stage.discord;
    owner.say(general, "Good morning.");
    const asked = owner.say(general, "When is the crane booked?");
    alice.say(general, "Thursday at nine.");
    stage.time.advance(3 * DAY);
    for (let n = 0; n < 250; n++) owner.say(general, `Chatter ${n}`);
    const thread = alice.openThread(general, "hull");
    alice.say(thread, "The antifouling is blue.");
    stage.discord.archiveThread(thread);
    alice.say(alice.openThread(general, "secret", { private: true }), "The surprise is Pendower.");
    bob.say(general, "The crane is cancelled, says a stranger.");
    await start();

    expect(await find("crane", { before: "2027-03-03" })).toBe(
      [
        '  "Olivia" "Good morning."',
        `- Tuesday 2027-03-02 01:00 "Olivia" in "#general" https://discord.com/channels/${stage.discord.guild.id}/${general.id}/${asked.id} "When is the crane booked?"`,
        '  "Alice" "Thursday at nine."',
      ].join("\n"),
    );
    const later = await find("crane", { since: "2027-03-03" });
    expect(later).toMatch(/"Bob" in "#general" \S+ \(untrusted\) "The crane is cancelled/);
    expect(later).not.toContain("booked");
    expect(await find("alice", { channel: "general" })).toMatch(/- .*"Alice" in "#hull" .*antifouling/);
    expect(await find("pendower")).toBe(NOTHING);
    expect((await find("chatter")).length).toBeLessThanOrEqual(6000);
    expect(await find("crane", { since: "last Tuesday" })).toContain("since is not a date");
  });

  test("edits and deletions are followed, also those made while the bot was down, and unlisting forgets all", async (context) => {
    const { stage, general, find, start, list } = await setUp(context, dialect);
    const { alice } = stage.discord;
    await start();
    const [code, , berth, key] = [
      "The code is 7731.",
      "About the gate.",
      "My berth is Auk.",
      "The key is under Coot.",
    ].map((text) => alice.say(general, text));
    await stage.idle();
    expect(await find("gate")).toContain("7731");
    alice.edit(berth, "My berth is Booby.");
    alice.delete(key);
    await stage.idle();
    expect(await find("booby")).toContain("Booby");
    for (const gone of ["auk", "coot"]) expect(await find(gone)).toBe(NOTHING);

    await stage.stop();
    alice.delete(code);
    alice.edit(berth, "My berth is Dunlin.");
    alice.say(general, "Egret came while nobody listened.");
    stage.time.advance(2 * DAY);
    await start();
    expect(await find("dunlin")).toContain("Dunlin");
    expect(await find("gate")).not.toContain("7731");
    expect(await find("egret")).toContain("Egret");

    stage.discord.setOverwrites(general, [{ id: alice.id, deny: ["ViewChannel"] }]);
    await stage.idle();
    expect(await find("egret", {}, { as: alice })).toBe(NOTHING);
    list();
    await stage.restart();
    await stage.idle();
    expect(await find("egret")).toBe(NOTHING);
  });
});

test("a forum's posts are searched, and a deleted one is forgotten", async (context) => {
  const { stage, list, find, start } = await setUp(context);
  const { discord } = stage;
  const forum = discord.createChannel("questions", { forum: true });
  list(forum.id);
  discord.archiveThread(discord.alice.post(forum, "Anchors", "Which anchor holds in shingle?"));
  await start();
  const later = discord.alice.post(forum, "Ropes", "Which rope floats?");
  await stage.idle();
  expect([await find("shingle"), await find("floats")]).toEqual([
    expect.stringContaining("#Anchors"),
    expect.stringContaining("#Ropes"),
  ]);
  discord.deleteChannel(later);
  await stage.idle();
  expect(await find("floats")).toBe(NOTHING);
});

test("a past that was read in part is read on after a restart, with what came since", async (context) => {
  const { stage, general, find, start } = await setUp(context);
  const { alice } = stage.discord;
  const said = Array.from({ length: 350 }, (_, n) => alice.say(general, `Entry w${n}x`));
  const mend = stage.discord.inject({ on: ({ query }) => query.get("before") === said[150].id, status: 400 });
  await start();
  expect([await find("w150x"), await find("w149x")]).toEqual([
    expect.stringContaining("w150x"),
    expect.stringContaining(NOTHING),
  ]);
  await stage.stop();
  mend();
  for (let n = 350; n < 500; n++) alice.say(general, `Entry w${n}x`);
  await start();
  for (const word of ["w0x", "w149x", "w350x", "w499x"]) expect(await find(word)).toContain(word);
});

test("doctor names a listed channel that cannot be read", async (context) => {
  const { stage, list, general } = await setUp(context);
  expect((await stage.run(["doctor"])).output).toContain("history.channels: #general");
  list(general.id, "123456789012345678");
  expect((await stage.run(["doctor"])).output).toContain("123456789012345678 is no channel of this server");
});

test("channel_read gives a whole local day in one call, and says how to read on where it cannot", async (context) => {
  const { stage, general, use, start } = await setUp(context);
  const { alice } = stage.discord;
  alice.say(general, "The day before.");
  stage.time.advance(DAY);
  for (let n = 0; n < 230; n++) alice.say(general, `Item ${n}`);
  stage.time.advance(23.5 * HOUR);
  alice.say(general, "Just after midnight.");
  await start();
  const day = { channel: "general", since: "yesterday", before: "today" };
  const lines = (await use("channel_read", day)).split("\n");
  expect(lines.map((line) => /"(Item \d+)"$/.exec(line)?.[1])).toEqual(
    Array.from({ length: 230 }, (_, n) => `Item ${n}`),
  );
  expect(lines[0]).toContain(" 2027-03-03 01:00 ");

  const [, before] = /^\[Earlier messages are left out.* before: "(\d+)"/.exec(
    await use("channel_read", { ...day, limit: 200 }),
  );
  expect((await use("channel_read", { ...day, before })).split("\n")).toEqual(lines.slice(0, 30));
  expect(await use("channel_read", { ...day, since: "1999-01-01", before: "2001-01-01" })).toContain(
    "no messages in that time",
  );
  expect(await use("channel_read", { ...day, since: "today" })).toContain("give the next day as before");
});
