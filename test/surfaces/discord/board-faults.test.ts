import { expect, type TestContext } from "vitest";
import type { Fault } from "../../../src/testing/discord/rest.ts";
import { boardOf } from "../../support/board.ts";
import { test } from "../../support/concurrent.ts";
import { type Stage, startStage } from "../../support/stage.ts";

const OPENING = /^POST .*\/threads$/;
const MAKING = /^POST \/guilds\/\d+\/channels$/;
const PLACES = ["forum", "text channel"];

function shown({ discord }: Stage): string[] {
  const threads = discord.channels.filter(({ name }) => name.startsWith("Part"));
  return threads.map(({ name, messages }) => `${name}: ${messages.map(({ content }) => content)}`).sort();
}

/** Leaves two tasks of one title to a child process, and kills it once it has made a request that meets `fault`. */
async function killedAt(context: TestContext, fault: Fault & { on: RegExp }, forums = true): Promise<Stage> {
  const stage = await startStage(context, { discord: { forums } });
  const { discord } = stage;
  await stage.idle();
  const lift = discord.inject({ on: MAKING, status: 503 });
  await boardOf(stage).open(["a", "b"], { title: "Part" });
  await stage.time.hurry(stage.stop());
  lift();
  const before = discord.requests.length;
  discord.inject({ ...fault, times: 1 });
  stage.spawnBot();
  await stage.until("the request", () => discord.requests.slice(before).some(({ line }) => fault.on.test(line)));
  await stage.restart("kill", { child: false });
  await stage.idle();
  return stage;
}

test.for(PLACES)("lost answers in a %s give each of three tasks with one title one thread", async (place, context) => {
  const stage = await startStage(context, { discord: { forums: place === "forum" } });
  stage.discord.inject({ on: OPENING, times: 1, status: 502 });
  stage.discord.inject({ on: OPENING, times: 2, loseAnswer: "reset" });
  const board = boardOf(stage);
  await board.open(["a", "b", "c"], { title: "Part" });
  await stage.idle();
  stage.time.advance(20_000);
  await stage.idle();
  expect(shown(stage)).toEqual(["Part: About a.", "Part: About b.", "Part: About c."]);
  for (const key of ["a", "b", "c"])
    expect((await board.conversation(key)).channel).toBe((await board.placeOf(key)).id);
});

test("a post whose answer was lost is found although it has been archived, and gets its present tag", async (context) => {
  const stage = await startStage(context);
  stage.discord.inject({ on: OPENING, times: 1, loseAnswer: "reset" });
  const board = boardOf(stage);
  await board.open(["a"]);
  const post = await board.placeOf("a");
  stage.discord.archiveThread(post);
  await board.retag("a", "Done");
  await stage.idle();
  expect([shown(stage), stage.discord.tagsOf(post), board.retags()]).toEqual([["Part a: About a."], ["Done"], []]);
});

test.for(PLACES)("a kill while a thread is opened in a %s makes no second one", async (place, context) => {
  const stage = await killedAt(context, { on: OPENING, loseAnswer: "hang" }, place === "forum");
  expect(shown(stage)).toEqual(["Part: About a.", "Part: About b."]);
});

test("a kill while the forum is made makes no second one", async (context) => {
  const stage = await killedAt(context, { on: MAKING, loseAnswer: "hang" });
  expect(stage.discord.channels.filter(({ name }) => name === "tasks")).toHaveLength(1);
  expect(boardOf(stage).posts()).toHaveLength(2);
});

test("a post that Discord makes only after the bot has made it again is removed", async (context) => {
  const lands = Promise.withResolvers<void>();
  const stage = await killedAt(context, { on: OPENING, heldUntil: lands.promise });
  lands.resolve();
  await stage.until("the removal", () =>
    stage.discord.requests.some(({ line }) => /^DELETE \/channels\/\d+$/.test(line)),
  );
  await stage.idle();
  expect(shown(stage)).toEqual(["Part: About a.", "Part: About b."]);
});

test("a message that overtakes a slow starter makes no second post", async (context) => {
  const stage = await startStage(context);
  const board = boardOf(stage);
  const uploaded = Promise.withResolvers<void>();
  stage.discord.inject({ on: OPENING, times: 1, heldUntil: uploaded.promise });
  const parent = await board.core.conversations.home("coordinator");
  await board.core.store.transaction(async () => {
    await board.core.board.open("a", parent, { host: "coordinator", title: "Part a", opener: "test", scope: {} });
    await board.say("a", "First.", { speaker: undefined, file: { name: "chart.txt", bytes: Buffer.from("x") } });
    await board.say("a", "Second.");
  });
  await stage.until("the request", () => stage.discord.requests.some(({ line }) => OPENING.test(line)));
  stage.time.advance(11_000);
  await stage.heardAll();
  uploaded.resolve();
  await stage.idle();
  expect([shown(stage), board.posts()[0].messages[0].files.length]).toEqual([["Part a: First.,Second."], 1]);
});
