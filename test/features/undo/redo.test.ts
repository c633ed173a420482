import { mkdirSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { bash, discreet, privately, raise, resultOf, risky, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { AGENTS } from "../../support/team.ts";
import { appeared, inWorkspace, put, waitFor, withButton } from "../../support/workspace.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../workspace/project.ts";
import { command, historyOf, noticeAfter, tool, work, write } from "./support.ts";

const remember = (text: string) => tool("memory_add", { kind: "core", text });
const undo = (stage: Stage) => noticeAfter(stage, () => stage.discord.owner.run(stage.entry, "/roundtable undo"));
const press = (stage: Stage, post, label: string) => noticeAfter(stage, () => stage.discord.owner.press(post, label));

test.for(["sqlite", "postgres"])(
  "on %s, undo and redo go back and forth over files and records",
  async (dialect, context) => {
    const database = { url: dialect === "postgres" ? await postgresDatabase(context) : undefined };
    const stage = await startStage(context, { agent: discreet, config: { database, agents: AGENTS } });
    const { name } = AGENTS[0];
    const skill = (body: string) => tool("skill_write", { name: "tides", description: "Tides", body });
    const remind = (title: string) => tool("schedule_create", { title, prompt: "Go", cron: "0 9 1 1 *" });
    const state = async () => [
      await resultOf(stage, tool("agent_get", { name })),
      await resultOf(stage, tool("schedule_list")),
      await resultOf(stage, tool("memory_search", { query: "likes" })),
      (await resultOf(stage, tool("history_search", { query: "fastnet" })))?.includes("Fastnet"),
      readFileSync(stage.project.path("data/skills/tides/SKILL.md"), "utf8"),
      ...["a.txt", "b.txt"].map((file) => inWorkspace(stage, file)),
    ];
    await work(stage, skill("old"), remember("likes pears"), remind("old"), write("a.txt", "old"));
    const before = await state();
    const calls = [
      ...[tool("agent_update", { name, prompt: "You rhyme." }), skill("new"), bash("mv a.txt b.txt")],
      ...[tool("memory_remove", { id: 1 }), remember("likes figs"), tool("schedule_cancel", { id: 1 }), remind("new")],
    ];
    const answer = await stage.ask(`Fastnet ${order(...calls)}`, withButton("Undo"));
    const after = await state();
    for (const [index, part] of after.entries()) expect(part).not.toEqual(before[index]);

    for (const way of ["command", "button"]) {
      const notice = await press(stage, answer, "Undo");
      expect(await state()).toEqual(before);
      const redone = way === "command" ? await command(stage, "redo") : (await press(stage, notice, "Redo")).content;
      expect(redone).toMatch(/^↪️ \w+ redid a turn: coordinator's work for [^\n]+$/);
      expect(await state()).toEqual(after);
      expect([answer.content.includes("Redone by"), notice.buttons]).toEqual([true, []]);
    }
    const again = stage.discord.owner.run(stage.entry, "/roundtable redo");
    expect((await privately(stage, again)).content).toContain("nothing to redo");
  },
);

test("redo goes forward undo by undo, and puts each exchange back in its place, past a summary", async (context) => {
  const stage = await startStage(context, {
    agent: discreet,
    config: { pi: { compaction: { keepRecentTokens: 10 } } },
  });
  for (const word of ["Fastnet", "Rockall", "Lundy"]) await tell(stage, `${word} ${"tide ".repeat(300)}`);
  await command(stage, "undo");
  await command(stage, "undo");
  await tell(stage, `Malin ${"wind ".repeat(300)}`);
  stage.agent = () => "SUMMARY";
  await stage.discord.owner.run(stage.entry, "/roundtable compact");
  await stage.waitForPost("Compacted");
  stage.agent = discreet;
  const said = async () => historyOf(await tell(stage, "Well?")).match(/Fastnet|Rockall|Lundy|Malin|SUMMARY/g);
  await command(stage, "redo");
  expect(await said()).toEqual(["Fastnet", "Rockall", "Malin"]);
  await command(stage, "redo");
  expect(await said()).toEqual(["Fastnet", "Rockall", "Lundy", "Malin"]);
});

test("redo spares what has changed since the undo, and says that a card stays cancelled", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await raise(stage, [write("a.txt", "agent"), write("b.txt", "agent"), risky("a")]);
  await command(stage, "undo");
  put(stage, "b.txt", "owner");
  expect(await command(stage, "redo")).toMatch(/spared: `b.txt`\n- Its card, which the undo cancelled/);
  expect([inWorkspace(stage, "a.txt"), inWorkspace(stage, "b.txt")]).toEqual(["agent", "owner"]);
  expect(historyOf(await tell(stage, "Well?"))).toMatch(/Held for a go-ahead.*the undo cancelled/);
});

test("redo brings back an agent that the undo archived, and the agent forgets the undo", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await work(stage, tool("agent_create", { name: "pilot", displayName: "Pilot", prompt: "You steer." }));
  const made = await resultOf(stage, tool("agent_get", { name: "pilot" }));
  expect(made).toContain("You steer.");
  await command(stage, "undo");
  expect(await command(stage, "undo")).toContain("pilot was archived");
  await command(stage, "redo");
  const request = await tell(stage, order(tool("agent_get", { name: "pilot" })));
  expect([request.toolResult, historyOf(request).includes("was undone")]).toEqual([made, false]);
});

test("redo finds a message as it was edited meanwhile, and never one that was deleted", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const { owner } = stage.discord;
  for (const text of ["Buoy at Fastnet", "Buoy at Rockall"]) await tell(stage, text);
  await command(stage, "undo");
  await command(stage, "undo");
  const [edited, deleted] = stage.entry.messages.filter(({ content }) => content.startsWith("Buoy"));
  owner.edit(edited, "Buoy at Lundy");
  owner.delete(deleted);
  await command(stage, "redo");
  await command(stage, "redo");
  const found = await resultOf(stage, tool("history_search", { query: "buoy" }));
  expect(found?.match(/Fastnet|Rockall|Lundy/g)).toEqual(["Lundy"]);
});

test("redo of a retry swaps the two answers, and its own button swaps them back", async (context) => {
  const stage = await startStage(context);
  stage.agent = (request) => (request.toolResult ? discreet(request) : { toolCalls: [write("a.txt", request.model)] });
  await tell(stage, "Sign it");
  await command(stage, "retry", { model: "scripted/second" });
  await stage.idle();
  const notice = await noticeAfter(stage, () => stage.discord.owner.run(stage.entry, "/roundtable redo"));
  expect(inWorkspace(stage, "a.txt")).toBe("main");
  await press(stage, notice, "Redo");
  expect(inWorkspace(stage, "a.txt")).toBe("second");
  stage.agent = discreet;
  expect(historyOf(await tell(stage, "Well?")).match(/Sign it/g)).toHaveLength(1);
});

test("a member reverses neither someone else's undo nor the undo of someone else's turn", async (context) => {
  const config = ({ alice }) => ({ access: { members: { users: [alice.id] } } });
  const stage = await startStage(context, { agent: discreet, config });
  const { alice } = stage.discord;
  for (const as of [stage.discord.owner, alice]) {
    await tell(stage, "Fastnet", { as });
    const notice = await undo(stage);
    expect((await privately(stage, alice.press(notice, "Redo"))).content).toContain("someone else's");
    expect((await privately(stage, alice.run(stage.entry, "/roundtable redo"))).content).toContain("someone else's");
  }
  await tell(stage, "Mine", { as: alice });
  await command(stage, "undo", { as: alice });
  expect(await command(stage, "redo", { as: alice })).toContain("redid a turn");
});

test("a memory goes only with the last of the turns that asked for it", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const found = () => resultOf(stage, tool("memory_search", { query: "walnuts" }));
  const first = await work(stage, remember("No walnuts"), write("a.txt", "a"));
  const second = await work(stage, remember("No walnuts"), write("b.txt", "b"));
  await press(stage, second, "Undo");
  expect(await found()).toContain("No walnuts");
  await command(stage, "redo");
  expect((await press(stage, first, "Undo")).content).toContain("spared: the memory #1");
  expect(await found()).toContain("No walnuts");
  await press(stage, second, "Undo");
  expect(await found()).toBe("Nothing matches.");
});

test("an undo that fails part-way says so, is finished by running it again, and is then redone whole", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: "virtual" } });
  const state = () => [inWorkspace(stage, "a.txt"), ...runs(stage)];
  await raise(stage, [write("a.txt", "a"), remember("No walnuts"), risky("b")]);
  const logs = stage.project.path("data/versions/logs");
  // Where the undo of the first turn has to log its changes.
  const obstacle = `${logs}/${readdirSync(logs)[0]}-undo0`;
  mkdirSync(obstacle);
  await tell(stage, "yes");
  await stage.idle();
  const requests = stage.requests("agent").length;
  expect(await command(stage, "retry")).toMatch(/undid at most a part of 2 turns.*again to finish/s);
  await stage.idle();
  expect([state(), stage.requests("agent").length]).toEqual([["a"], requests]);

  rmdirSync(obstacle);
  stage.agent = () => "Not this time.";
  expect(await command(stage, "retry")).toMatch(/undid 2 turns, to try again[^\n]+$/);
  await stage.waitForPost("Not this time.");
  expect(state()).toEqual([undefined]);
  stage.agent = discreet;
  await command(stage, "redo");
  expect(state()).toEqual(["a", "b"]);
  expect(await resultOf(stage, tool("memory_search"))).toContain("No walnuts");
});

test("a change that may be someone else's is not claimed, is spared, and can be taken back too", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const config = ({ alice }) => ({ shell: "sandbox", access: { members: { users: [alice.id] } } });
  const stage = await startStage(context, { agent: discreet, config });
  await tell(stage, order(tool("bash", { command: `echo > begun; ${waitFor("go")}`, background: true })));
  await appeared(stage, "begun");
  await stage.waitForPost("waits for 1 job");
  put(stage, "mine.txt", "by hand");
  put(stage, "go");
  const answer = await stage.waitForPost("With its job");
  expect(answer.content).toMatch(/saw \d files change, perhaps by someone else/);
  expect(answer.content).not.toContain("mine.txt");

  const notice = await press(stage, answer, "Undo the job");
  expect(notice.content).toMatch(/Perhaps someone else's change, so spared:.*`mine.txt`/);
  const refusal = await privately(stage, stage.discord.alice.press(notice, "Take those back too"));
  expect([refusal.content.includes("someone else's"), inWorkspace(stage, "mine.txt")]).toEqual([true, "by hand"]);
  await press(stage, notice, "Take those back too");
  expect(inWorkspace(stage, "mine.txt")).toBeUndefined();
  await command(stage, "redo");
  expect(inWorkspace(stage, "mine.txt")).toBe("by hand");
});
