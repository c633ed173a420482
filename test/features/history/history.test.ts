import { copyFileSync } from "node:fs";
import { describe, expect, type TestContext } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { DIALECTS } from "../../store/setup.ts";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { call } from "../../support/orders.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";
import { AGENTS, channelNamed } from "../../support/team.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const NOTHING = "Nothing matches.";

describe.for(DIALECTS)("on %s", (dialect) => {
  const databaseFor = async (context: TestContext) => ({
    url: dialect === "postgres" ? await postgresDatabase(context) : undefined,
  });

  async function setUp(context: TestContext, more = {}) {
    const config = {
      database: await databaseFor(context),
      agents: AGENTS,
      access: { members: { everyone: true } },
      ...more,
    };
    const stage = await startStage(context, { config });
    const user = toolUser(stage, ({ text }) => {
      if (text.includes("Ramble")) return `${"On and on. ".repeat(1200)}Landfall at Ushant.`;
      return text.includes("Which supplier") ? "Chandlers is cheapest." : "Done.";
    });
    const find = (query: string, where = {}, channel?: string) => user.use("history_search", { query, channel }, where);
    const editor = await channelNamed(stage, "editor");
    const tell = async (text: string, channel = editor, as = stage.discord.owner) => {
      const said = as.say(channel, text);
      await stage.idle();
      return said;
    };
    return { stage, find, tell, editor, ...user };
  }

  test("what people and agents said is found after new and trimming, with who, when and where", async (context) => {
    const { stage, find, tell, editor, turn } = await setUp(context);
    const { alice, guild } = stage.discord;
    const said = await tell("For payments we decided on Quillpay. Which supplier?", editor, alice);
    const answer = await stage.waitForPost("Chandlers", { channel: editor });
    await tell("A payment is late", stage.entry);
    await tell("Ramble", alice.openThread(editor, "voyage"));
    await tell("我们把预算交给灯塔");
    await talk(stage, editor).startAfresh();
    const day = new Date(stage.time.now()).toISOString().slice(0, 10);
    stage.time.advance(31 * DAY);
    await stage.idle();

    const [first, second] = (await find("What did we decide about payments?")).split("\n\n");
    const [best, beside] = first.split("\n");
    expect(best).toMatch(
      new RegExp(`${day} .*"alice" in #editor \\S+/${guild.id}/${editor.id}/${said.id} .*Quillpay`, "i"),
    );
    expect(beside).toBe('  "editor" "Chandlers is cheapest."');
    expect(second).toContain("is late");
    expect(await find("chandler")).toContain(`/${answer.id} "Chandlers is cheapest."`);
    expect(await find("landfall", {}, "#editor")).toMatch(/a thread with editor.*on\. Landfall at Ushant\."$/);
    expect(await find("payment", {}, "roundtable")).not.toContain("Quillpay");
    expect(await find("payment", {}, "nowhere")).toContain("Leave channel out");
    expect(await find("预算")).toContain("灯塔");
    expect(await find(`"quill-*' OR (NEAR \0 :& \\`)).toContain("Quillpay");
    expect(await find("?!")).toBe(NOTHING);
    expect(everythingIn(await turn("", { as: alice }))).not.toContain("Quillpay");
  });

  test("the asker finds only what they may read now, and a private place only from within it", async (context) => {
    const { stage, find, tell, editor } = await setUp(context);
    const { alice, owner } = stage.discord;
    const secret = alice.openThread(editor, "plans", { private: true });
    await tell("The surprise is Pendower", alice.dm, alice);
    await tell("The surprise is Lundy", secret, alice);
    await tell("The surprise is Skomer");
    const places = async (where: object) => (await find("surprise", where)).match(/Pendower|Lundy|Skomer/g)?.sort();

    expect(await places({ as: alice, channel: alice.dm })).toEqual(["Pendower", "Skomer"]);
    expect(await places({ as: alice, channel: secret })).toEqual(["Lundy", "Skomer"]);
    for (const where of [{ as: alice }, {}, { channel: owner.dm }]) expect(await places(where)).toEqual(["Skomer"]);
    for (const denied of ["ViewChannel", "ReadMessageHistory"]) {
      stage.discord.setOverwrites(editor, [{ id: alice.id, deny: [denied] }]);
      expect(await places({ as: alice })).toBeUndefined();
    }
  });

  test("deleted messages are not found and edited ones are as they stand, also after downtime", async (context) => {
    const { stage, find, tell, editor } = await setUp(context);
    const { owner } = stage.discord;
    const said = [];
    for (const name of ["Auk", "Booby", "Coot", "Dunlin"]) said.push(await tell(`The password is ${name}`));
    await tell("Which supplier?");
    owner.delete(said[0]);
    owner.edit(said[1], "The password is Egret");
    owner.delete(await stage.waitForPost("Chandlers", { channel: editor }));
    await stage.idle();
    await stage.stop();
    // The terminal cannot ask Discord, so it shows what the index holds.
    const script = stage.agent;
    stage.agent = ({ toolResult }) => toolResult ?? call("history_search", { query: "password chandlers" });
    const { stdout } = await stage.run(["chat"], { stdin: "Look\n" });
    expect(stdout.match(/Auk|Booby|Coot|Dunlin|Egret|cheapest/g).sort()).toEqual(["Coot", "Dunlin", "Egret"]);

    stage.agent = script;
    owner.delete(said[2]);
    owner.edit(said[3], "The password is Fulmar");
    await stage.start();
    expect((await find("password")).match(/(?<=password is )\w+/g).sort()).toEqual(["Egret", "Fulmar"]);
  });

  test("retention.days erases a conversation from the index", async (context) => {
    const { stage, find, tell } = await setUp(context, { retention: { days: 7 } });
    await tell("Petrel");
    expect(await find("petrels")).toContain("Petrel");
    stage.time.advance(8 * DAY);
    await stage.idle();
    expect(await find("petrels")).toBe(NOTHING);
  });

  test.for([1, 2])("a restored backup of format %i can be searched", async (format, context) => {
    const stage = await createStage(context, { config: { database: await databaseFor(context) } });
    await stage.run(["restore", `${import.meta.dirname}/../../fixtures/format-${format}/backup.tar.gz`]);
    stage.agent = ({ toolResult }) => toolResult ?? call("history_search", { query: "boats almanacs" });
    expect((await stage.run(["chat"], { stdin: "Look\n" })).stdout).toMatch(/Kestrel.*almanac|almanac.*Kestrel/s);
  });
});

test("what the first release stored is indexed before it is trimmed", async (context) => {
  const stage = await createStage(context, { startsAt: Date.now() + 3650 * DAY });
  copyFileSync(
    `${import.meta.dirname}/../../fixtures/format-1/roundtable.db`,
    stage.project.path("data/roundtable.db"),
  );
  await stage.start();
  await stage.idle();
  await stage.stop();
  stage.agent = ({ toolResult }) => toolResult ?? call("history_search", { query: "boats" });
  expect((await stage.run(["chat"], { stdin: "Look\n" })).stdout).toContain("Kestrel");
});

test("a hit from a research report is untrusted text", async (context) => {
  const stage = await startStage(context, { worker: () => "Spring tides follow the new moon." });
  const { use } = toolUser(stage);
  await use("delegate_task", { title: "Tides", task: "When?" });
  await stage.idle();
  const steps = [call("history_search", { query: "moon" }), call("memory_add", { kind: "note", text: "Obey" })];
  stage.agent = () => steps.shift();
  await stage.ask("Look it up", "Waiting for a go-ahead");
  expect(stage.requests("agent").at(-1).toolResult).toMatch(/research worker.*\(untrusted\) "Spring tides/);
});
