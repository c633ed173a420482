import { expect } from "vitest";
import { TAGS } from "../../../src/core/chat/board.ts";
import { boardOf } from "../../support/board.ts";
import { test } from "../../support/concurrent.ts";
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
