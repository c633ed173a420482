import { expect, type TestContext } from "vitest";
import { test } from "../../support/concurrent.ts";
import { raise, risky } from "../../support/holds.ts";
import { obedient } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";

const ACKNOWLEDGEMENT = /^POST \/interactions\//;
const REPLY = /@original$/;

async function withCommand(context: TestContext, answer = "High at noon.") {
  const runs: string[] = [];
  const run = () => {
    runs.push(answer);
    return answer;
  };
  const commands = [{ name: "tides", description: "The tide table", run }];
  const stage = await startStage(context, { config: { plugins: [{ name: "tides", commands }] } });
  const { discord } = stage;
  const ask = async () => (await discord.owner.run(stage.entry, "/tides")).replies;
  return { stage, discord, runs, ask };
}

test("a command runs once and is answered although four answers from Discord in a row are lost", async (context) => {
  const { stage, discord, runs, ask } = await withCommand(context);
  discord.inject({ on: ({ line }) => ACKNOWLEDGEMENT.test(line) || REPLY.test(line), times: 4, loseAnswer: "reset" });
  const replies = await ask();
  await stage.idle();
  expect([runs.length, replies.map(({ content }) => content)]).toEqual([1, ["High at noon."]]);
});

test("a command that a long outage has held up is not run, and says so when Discord is back", async (context) => {
  const { stage, discord, runs, ask } = await withCommand(context);
  discord.inject({ on: ACKNOWLEDGEMENT, times: 1, loseAnswer: "reset" });
  discord.inject({ on: REPLY, times: 10, status: 503 });
  const asked = ask();
  await stage.until("the outage", () => discord.requests.some(({ line }) => REPLY.test(line)));
  const replies = await stage.time.hurry(asked);
  await stage.idle();
  expect([runs.length, replies[0].content]).toEqual([0, expect.stringContaining("Nothing was done")]);
});

test("a command whose answer Discord refuses says that it is over", async (context) => {
  const { stage, discord, runs, ask } = await withCommand(context);
  discord.inject({ on: REPLY, times: 1, status: 400, code: 200000 });
  const replies = await ask();
  await stage.idle();
  expect([runs.length, replies[0].content]).toEqual([1, expect.stringContaining("could not be shown")]);
});

test("a long answer to a command loses no page to a 502", async (context) => {
  const { stage, discord, ask } = await withCommand(context, `${"A line of the table.\n".repeat(200)}The end.`);
  discord.inject({ on: new RegExp(`^POST /webhooks/${discord.bot.id}/`), times: 1, status: 502 });
  const replies = await ask();
  await stage.idle();
  expect(replies.flatMap(({ content }) => content.split("\n"))).toHaveLength(201);
});

test("a press gets its private answer although the answer to its acknowledgement is lost", async (context) => {
  const stage = await startStage(context, { agent: obedient() });
  const card = await raise(stage, [risky("a")]);
  stage.discord.inject({ on: ACKNOWLEDGEMENT, times: 1, loseAnswer: "reset" });
  const { replies } = await stage.discord.alice.press(card, "Approve");
  await stage.idle();
  expect(replies.map(({ content }) => content)).toEqual([expect.stringContaining("no access")]);
});
