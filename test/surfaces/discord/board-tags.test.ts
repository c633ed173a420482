import { expect, type TestContext } from "vitest";
import { TAGS } from "../../../src/core/chat/board.ts";
import { MINUTE } from "../../../src/lib/time.ts";
import { boardOf } from "../../support/board.ts";
import { test } from "../../support/concurrent.ts";
import { type StageOptions, startStage } from "../../support/stage.ts";

async function withPost(context: TestContext, options?: StageOptions) {
  const stage = await startStage(context, options);
  const { discord } = stage;
  const board = boardOf(stage);
  await board.open(["a"]);
  const post = await board.placeOf("a");
  await stage.idle();
  const retagging = new RegExp(`^PATCH /channels/${post.id}$`);
  const patches = () => discord.requests.filter(({ line }) => retagging.test(line));
  const shows = (tags: string) => stage.until(`the tags ${tags}`, () => discord.tagsOf(post).join() === tags);
  return { stage, discord, board, post, retagging, patches, shows };
}

test("quick changes of a tag are made as one, and none is taken for a person's", async (context) => {
  const { stage, board, post, patches, shows } = await withPost(context, { discord: { lacks: ["ManageThreads"] } });
  for (const tag of [...TAGS, ...TAGS, ...TAGS, "Review"] as const) await board.retag("a", tag);
  await shows("Review");
  await stage.idle();
  expect(patches().length).toBeLessThan(5);
  expect([board.retags(), post.name]).toEqual([[], "Part a"]);
});

test("an archived post is retagged, also when the change was left over from before a restart", async (context) => {
  const { stage, discord, board, post, retagging, shows } = await withPost(context);
  discord.archiveThread(post);
  const lift = discord.inject({ on: retagging, status: 503 });
  await board.retag("a", "Done");
  await stage.stop();
  lift();
  await stage.start();
  await shows("Done");
});

test("a person's retag is reported once, and then the stored tag is put back beside their own tags", async (context) => {
  const { stage, discord, board, post, shows } = await withPost(context);
  discord.offerTags(post.parent, [...TAGS, "Urgent"]);
  discord.owner.retag(post, "Waiting", "Urgent", "Done");
  await shows("Waiting,Urgent");
  await stage.idle();
  discord.owner.retag(post);
  await shows("Waiting");
  await stage.idle();
  expect(board.retags()).toEqual(["a: Done"]);
});

test("a retag that the feature takes up stays, with no request to change it", async (context) => {
  const { stage, discord, board, post, patches } = await withPost(context);
  board.followRetags();
  discord.owner.retag(post, "Cancelled");
  await stage.idle();
  expect([discord.tagsOf(post), board.retags(), patches()]).toEqual([["Cancelled"], ["a: Cancelled"], []]);
});

test("a retag that the bot's own overwrites is still reported", async (context) => {
  const { stage, discord, board, post, retagging, patches, shows } = await withPost(context);
  const held = Promise.withResolvers<void>();
  discord.inject({ on: retagging, times: 1, heldUntil: held.promise });
  await board.retag("a", "Working");
  await stage.until("the request", () => patches().length > 0);
  discord.owner.retag(post, "Cancelled");
  held.resolve();
  await shows("Working");
  await stage.idle();
  expect(board.retags()).toEqual(["a: Cancelled"]);
});

test("a retag of a post that the bot has not cached is reported", async (context) => {
  const { stage, discord, post, shows } = await withPost(context);
  discord.archiveThread(post);
  discord.inject({ on: /threads\/archived/, status: 403 });
  await stage.restart();
  await stage.idle();
  const board = boardOf(stage);
  discord.owner.retag(post, "Blocked");
  await shows("Waiting");
  expect(board.retags()).toEqual(["a: Blocked"]);
});

test.for(["open", "archived"])(
  "a retag between two logins is reported, of a post that is %s",
  async (state, context) => {
    const { stage, discord, board, post, shows } = await withPost(context);
    discord.gateway.drop({ resumable: false, stayDown: true });
    discord.owner.retag(post, "Cancelled");
    if (state === "archived") discord.archiveThread(post);
    discord.gateway.restore();
    await shows("Waiting");
    await stage.idle();
    expect(board.retags()).toEqual(["a: Cancelled"]);
  },
);

test("a retag from three days of downtime is reported at the start", async (context) => {
  const { stage, discord, post, shows } = await withPost(context);
  await stage.stop();
  discord.owner.retag(post, "Cancelled");
  discord.archiveThread(post);
  stage.time.advance(3 * 24 * 60 * MINUTE);
  const listed = Promise.withResolvers<void>();
  discord.inject({ on: /threads\/archived/, heldUntil: listed.promise });
  await stage.start();
  const board = boardOf(stage);
  listed.resolve();
  await shows("Waiting");
  expect(board.retags()).toEqual(["a: Cancelled"]);
});

test("late echoes of the bot's own retags are not reported", async (context) => {
  const { stage, discord, board, shows } = await withPost(context);
  discord.gateway.drop({ stayDown: true });
  for (const tag of ["Working", "Blocked", "Done"] as const) await board.retag("a", tag).then(() => shows(tag));
  discord.gateway.restore();
  await stage.idle();
  expect(board.retags()).toEqual([]);
});

test("a retag whose answer is lost is not reported after a restart", async (context) => {
  const { stage, discord, board, retagging, shows } = await withPost(context);
  discord.inject({ on: retagging, times: 1, loseAnswer: "hang" });
  await board.retag("a", "Blocked");
  await shows("Blocked");
  await board.retag("a", "Working");
  await stage.stop();
  const asked = Promise.withResolvers<void>();
  discord.inject({ on: new RegExp(retagging.source.replace("PATCH", "GET")), heldUntil: asked.promise });
  await stage.start();
  const next = boardOf(stage);
  asked.resolve();
  await shows("Working");
  expect(next.retags()).toEqual([]);
});

test("a retag that lands after its successor is put right, and not reported", async (context) => {
  const { stage, discord, board, post, retagging, patches, shows } = await withPost(context);
  discord.inject({ on: retagging, times: 1, status: 504 });
  await board.retag("a", "Blocked");
  await stage.until("the request", () => patches().length > 0);
  await board.retag("a", "Working");
  await shows("Working");
  // To the bot, that is how the first request's landing looks.
  discord.owner.retag(post, "Blocked");
  await shows("Working");
  expect(board.retags()).toEqual([]);
});

test("a tag that is deleted from the forum comes back, and so does each open post's", async (context) => {
  const { stage, discord, board, post, shows } = await withPost(context);
  discord.offerTags(post.parent, ["Done", "Urgent"]);
  await shows("Waiting");
  await stage.idle();
  expect(post.parent.tags.map(({ name }) => name).sort()).toEqual([...TAGS, "Urgent"].sort());
  expect(board.retags()).toEqual([]);
});

test("without Manage Threads, a locked post's tag waits quietly until it is unlocked", async (context) => {
  const { stage, discord, board, post, shows } = await withPost(context, { discord: { lacks: ["ManageThreads"] } });
  discord.lockThread(post);
  await board.retag("a", "Done");
  await stage.idle();
  const before = discord.requests.length;
  stage.time.advance(MINUTE);
  await stage.idle();
  expect(discord.requests.slice(before).filter(({ line }) => line.includes(post.id))).toEqual([]);
  discord.lockThread(post, false);
  await shows("Done");
});
