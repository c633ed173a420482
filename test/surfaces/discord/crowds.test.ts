import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";

const WEBHOOK_POST = /^POST \/webhooks\//;

test("while the webhook's limit is spent an agent posts as the bot, and edits that post as the bot", async (context) => {
  const rest = Promise.withResolvers<string>();
  const stage = await startStage(context, { agent: () => ({ text: "First words.", more: rest.promise }) });
  await stage.idle();
  const before = stage.discord.requests.length;
  stage.discord.inject({ on: WEBHOOK_POST, times: 1, retryAfterMs: 30_000 });
  const post = await stage.ask("one", "First words.");
  rest.resolve(" The end.");
  expect((await stage.waitForPost("The end.")).id).toBe(post.id);
  expect(post.author).toBe(stage.discord.bot);
  expect((await stage.ask("two", "The end.")).author).toBe(stage.discord.bot);
  expect(stage.discord.requests.slice(before).filter(({ line }) => / \/webhooks\//.test(line))).toHaveLength(1);
});

test("an agent returns to its webhook when the limit has passed", async (context) => {
  const stage = await startStage(context);
  await stage.idle();
  stage.discord.inject({ on: WEBHOOK_POST, times: 1, retryAfterMs: 3100 });
  expect((await stage.ask("one", "Done.")).author).toBe(stage.discord.bot);
  // discord.js keeps the limit on real time.
  await sleep(4200);
  expect((await stage.ask("two", "Done.")).webhookId).toBeDefined();
});

test("threads do not queue behind a webhook that has five requests waiting", async (context) => {
  const stage = await startStage(context);
  await stage.idle();
  const gate = Promise.withResolvers<void>();
  stage.discord.inject({ on: WEBHOOK_POST, heldUntil: gate.promise });
  const threads = Array.from({ length: 8 }, (_, index) => stage.discord.owner.openThread(stage.entry, `t${index}`));
  const answers = () => threads.flatMap((each) => stage.posts(each)).filter(({ content }) => content.includes("Done."));
  for (const thread of threads) stage.discord.owner.say(thread, "hello");
  await stage.until("three answers", () => answers().length === 3);
  gate.resolve();
  await stage.idle();
  expect(
    answers()
      .map(({ webhookId }) => Boolean(webhookId))
      .sort(),
  ).toEqual([false, false, false, true, true, true, true, true]);
});
