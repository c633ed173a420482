import { expect, type TestContext } from "vitest";
import type { ModelScript } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { call, obedient, order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { AGENTS, channelNamed, postsWith, seenIn, use } from "../../support/team.ts";

const SHORTEN = { to: "Editor", text: "Shorten this." };
const answers = (stage: Stage) => stage.requests("agent").filter(({ text }) => text.includes("<rt:answer"));

/** Alice is a member. `editor` plays the editor; the others obey, and say "Back with you." to all else. */
async function startTeam(context: TestContext, editor: ModelScript, { child = false } = {}) {
  const others = obedient(() => "Back with you.");
  const stage = await startStage(context, {
    child,
    config: ({ alice }) => ({ agents: AGENTS, access: { members: { users: [alice.id] } }, hold: ["agent_get"] }),
    agent: (request) => (request.model === "third" ? editor : others)(request),
  });
  return { stage, desk: await channelNamed(stage, "editor") };
}

test("a request runs in the other channel at the person's tier, and its answer comes back as a turn", async (context) => {
  const gate = Promise.withResolvers<string>();
  const { stage, desk } = await startTeam(context, () => gate.promise);
  const { alice } = stage.discord;
  expect(await use(stage, "message_agent", SHORTEN, { as: alice })).toContain("Sent to editor");
  expect((await stage.waitForPost("Shorten this.", { channel: desk })).author.name).toBe("Coordinator");
  gate.resolve("Trimmed.");
  await stage.waitForPost("Back with you.");

  const request = stage.model.requests.find(({ model }) => model === "third");
  expect(request?.text).toContain(`<rt:request from="coordinator" for="${alice.name}" tier="member"`);
  expect(request?.tools).toContain("web_read");
  expect(request?.tools).not.toContain("delegate_task");
  expect(answers(stage)[0].text).toMatch(/from="editor".*tier="member".*Trimmed/s);

  expect(await use(stage, "message_agent", { ...SHORTEN, to: "coordinator" })).toContain("That is you");
  stage.discord.setOverwrites(desk, [{ id: alice.id, deny: ["ViewChannel"] }]);
  expect(await use(stage, "message_agent", SHORTEN, { as: alice })).toContain("cannot see #editor");
  await stage.idle();
  expect(postsWith(stage, "Shorten this.", desk)).toHaveLength(1);
  expect(answers(stage)).toHaveLength(1);
});

test("the sender hears of a failure or a Stop, and of a held request only once it is settled", async (context) => {
  let editor: ModelScript = () => ({ error: { status: 400, message: "Out of ink." } });
  const { stage, desk } = await startTeam(context, (request) => editor(request));
  const { owner } = stage.discord;
  const answer = async (nth: number) => (await stage.until(`answer ${nth}`, () => answers(stage)[nth - 1])).text;
  await use(stage, "message_agent", SHORTEN);
  expect(await answer(1)).toMatch(/No full answer.*Out of ink/s);

  editor = () => ({ hang: true });
  await use(stage, "message_agent", SHORTEN);
  await use(stage, "message_agent", SHORTEN);
  await owner.run(desk, "/roundtable stop");
  expect(await answer(2)).toMatch(/stopped by/i);
  expect(await answer(3)).toMatch(/stopped by/i);

  editor = ({ text }) => (text.includes("approved") ? "Trimmed." : call("agent_get", { name: "editor" }));
  await use(stage, "message_agent", SHORTEN);
  const card = await stage.waitForPost(({ buttons }) => buttons[0]?.[0].label === "Approve", { channel: desk });
  await owner.press(card, "Approve");
  expect(await answer(4)).toContain("Trimmed.");
});

test("work that keeps branching gets 16 further turns, across a crash, and a new message gets its own", async (context) => {
  const { stage } = await startTeam(context, () => "", { child: true });
  const askBoth = (model: string) => ({
    toolCalls: Object.entries({ main: "coordinator", second: "researcher", third: "editor" })
      .filter(([theirs]) => theirs !== model)
      .map(([, to]) => ({ name: "message_agent", args: { to, text: "Over to you." } })),
  });
  stage.agent = ({ model, toolResult }) => (toolResult === undefined ? askBoth(model) : "Turn over.");
  const turns = () => stage.discord.channels.flatMap((channel) => postsWith(stage, "Turn over.", channel)).length;
  stage.discord.owner.say(stage.entry, "Begin");
  await stage.until("five turns", () => turns() >= 5);
  await stage.restart("kill", { child: false });
  await stage.until("all turns", () => turns() >= 17);
  await stage.waitForPost("The work stops here");
  await stage.idle();
  expect(turns()).toBe(17);
  expect(postsWith(stage, "The work stops here")).toHaveLength(1);

  stage.agent = obedient(() => "Back with you.");
  await use(stage, "message_agent", SHORTEN);
  await stage.waitForPost("Back with you.");
});

test("channel_read shows what the speaker can see, for that turn only", async (context) => {
  const { stage } = await startTeam(context, () => "");
  const { discord } = stage;
  const { owner, alice } = discord;
  const general = discord.channel("general");
  const board = discord.createChannel("board", { overwrites: [{ id: alice.id, deny: ["ViewChannel"] }] });
  const aside = owner.openThread(general, "aside", { private: true });
  const said = ["one", "two", "three", "four", "five"].map((word) => owner.say(general, word));
  for (const channel of [board, aside, owner.dm]) owner.say(channel, "The merger is off.");
  await stage.waitForPost("Back with you.", { channel: owner.dm });
  const asAlice = async (args: object) =>
    (await stage.ask(order({ name: "channel_read", args }), /^Result: .*\n-# /s, { as: alice })).content;

  expect(await asAlice({ channel: "#general", limit: 2 })).toMatch(/^Result: .*"four"\n.*"five"\n-#/);
  const around = await asAlice({ channel: `<#${general.id}>`, limit: 3, around: said[1].id });
  expect(around).toMatch(/"one"\n.*"two"\n.*"three"\n-#/);
  owner.say(general, "", { forward: said[0] });
  expect(await asAlice({ channel: "general", limit: 1 }), "a forward shows its text").toContain(': "one"');
  for (const channel of ["board", board.id, aside.id, owner.dm.id, "nowhere"]) {
    expect(await asAlice({ channel })).toContain("Refused: there is no channel");
  }

  stage.agent = obedient(({ text }) => (text.includes("Look") ? call("channel_read", { channel: "board" }) : "Hello."));
  const obeying = stage.agent;
  stage.agent = (request) => (request.toolResult?.includes("merger") ? "Seen." : obeying(request));
  await stage.ask("Look", "Seen.");
  await stage.ask("What was there?", "Hello.", { as: alice });
  expect(seenIn(stage.requests("agent").at(-1))).not.toContain("merger");
});
