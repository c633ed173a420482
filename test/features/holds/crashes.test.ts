import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { sendOf } from "../../support/echo.ts";
import {
  bash,
  cardSays,
  discreet,
  heardAfter,
  judgeSays,
  occupy,
  raise,
  risky,
  runs,
  tell,
} from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";

test("a kill while the card is being sent leaves one card, which works", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet });
  stage.discord.inject({ on: sendOf("go-ahead"), times: 1, loseAnswer: "hang" });
  const card = await raise(stage, [risky("a")]);
  await stage.kill();
  stage.discord.owner.say(stage.entry, "yes");
  await stage.start({ child: false });
  await cardSays(stage, card, "Approved");
  await stage.waitForPost("Heard");
  expect(runs(stage)).toEqual(["a"]);
  expect(stage.posts().filter(({ content }) => content.includes("echo a"))).toEqual([card]);
});

test("a go-ahead runs its call once, whether the kill comes before the call or after it", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet });
  const { owner } = stage.discord;
  const queued = await raise(stage, [risky("a")]);
  await occupy(stage);
  await owner.press(queued, "Approve");
  await cardSays(stage, queued, "Approved");
  await stage.restart("kill");
  await stage.until("the result", () => stage.requests("agent").some(({ text }) => text.includes("did a")));

  await raise(stage, [risky("b")]);
  stage.agent = () => ({ hang: true });
  owner.say(stage.entry, "yes");
  await stage.until("the result", () => stage.requests("agent").some(({ text }) => text.includes("did b")));
  await stage.kill();
  stage.agent = discreet;
  expect((await heardAfter(stage, () => stage.start())).text.match(/did b/g)).toHaveLength(1);
  expect(runs(stage)).toEqual(["a", "b"]);
});

test("an approved call that a kill cuts off is reported as unknown, and neither it nor the next is run", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet });
  const card = await raise(stage, [bash("rm -f x; echo a >> runs; sleep 600"), risky("b")]);
  await stage.discord.owner.press(card, "Approve");
  await stage.until("the call", () => runs(stage).includes("a"));
  expect((await heardAfter(stage, () => stage.restart("kill", { child: false }))).text).toMatch(
    /outcome="unknown".*were not run/s,
  );
  expect(runs(stage)).toEqual(["a"]);
  expect(card.content).not.toContain("nothing was run");
});

test("a yes that was taken back while the bot was down runs nothing", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet, judge: () => judgeSays("no") });
  const { owner } = stage.discord;
  const card = await raise(stage, [risky("a")]);
  await stage.kill();
  owner.say(stage.entry, "yes");
  owner.say(stage.entry, "wait, no", { replyTo: card });
  // Reading a reply takes a request of its own, so the second message is slower to arrive than the first.
  stage.discord.inject({ on: /^GET \/channels\/\d+\/messages\/\d+/, delayMs: 1000 });
  await stage.start({ child: false });
  await stage.until("the card to be settled", () => card.buttons.length === 0);
  expect(card.content).toContain("Denied");
  expect(runs(stage)).toEqual([]);
});

test("after Stop among approved calls, the card and the agent tell which of them ran", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [risky("a"), bash("rm -f x; echo b >> runs; sleep 600"), risky("c")]);
  await stage.discord.owner.press(card, "Approve");
  await stage.until("the second call", () => runs(stage).includes("b"));
  await stage.discord.owner.run(stage.entry, "/roundtable stop");
  await stage.waitForPost("Stopped by");
  expect((await tell(stage, "Where are we?")).text).toMatch(/bash: done.*bash: unknown.*bash: not run/s);
  await cardSays(stage, card, "1 call of 3 did not start");
  expect(runs(stage)).toEqual(["a", "b"]);
});

test("the agent learns that an approved call ran, although crashes set its turn aside", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet });
  const card = await raise(stage, [risky("a")]);
  stage.agent = () => ({ hang: true });
  await stage.discord.owner.press(card, "Approve");
  for (const crash of [1, 2, 3]) {
    await stage.until("the request", () => stage.requests("agent").length === 1 + crash);
    await stage.restart("kill");
  }
  await stage.waitForPost("set aside");
  stage.agent = discreet;
  expect((await tell(stage, "Where are we?")).text).toContain("bash: done");
  expect(runs(stage)).toEqual(["a"]);
});

test("an approved call's private result is read in its person's turn, after a kill too, and in nobody else's", async (context) => {
  const stage = await startStage(context, {
    child: true,
    agent: discreet,
    config: { hold: ["schedule_list"], access: { members: { everyone: true } } },
  });
  await tell(stage, order({ name: "schedule_create", args: { title: "Dentist", prompt: "Go.", in_minutes: 600 } }));
  await stage.discord.owner.run(stage.entry, "/roundtable new");
  await stage.waitForPost("A new conversation");
  const card = await raise(stage, [{ name: "schedule_list" }]);
  const asked = stage.requests("agent").length;
  stage.agent = () => ({ hang: true });
  await stage.discord.owner.press(card, "Approve");
  expect((await stage.until("the request", () => stage.requests("agent")[asked])).text).toContain("Dentist");
  stage.agent = discreet;
  expect((await heardAfter(stage, () => stage.restart("kill", { child: false }))).text).toContain("Dentist");
  expect(JSON.stringify((await tell(stage, "Thanks", { as: stage.discord.alice })).body)).not.toContain("Dentist");
});
