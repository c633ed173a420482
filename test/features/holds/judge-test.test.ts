import { expect } from "vitest";
import { testCases } from "../../../src/features/holds/judge-test.ts";
import { readPlainReply } from "../../../src/features/holds/plain-reply.ts";
import { type ModelRequest, ScriptedModel } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { cardSays, discreet, heardAfter, judgeDown, judgeSays, raise, risky, runs, tell } from "../../support/holds.ts";
import { createStage, type Stage, type StageOptions } from "../../support/stage.ts";

const CASES = testCases();
const GO_AHEADS = CASES.filter(({ expected }) => expected).map(({ matter }) => matter.message);
const PRICE = { input: 1, output: 5, cacheRead: 0, cacheWrite: 0 };

const replyIn = ({ text }: ModelRequest): string => JSON.parse(text).message;
const sound = (request: ModelRequest) => judgeSays(GO_AHEADS.includes(replyIn(request)) ? "yes" : "no");
const credulous = () => judgeSays("yes");
const ping = () => ({ toolCalls: [{ name: "ping" }] });
const testRequests = (stage: Stage) => stage.requests("judge").filter(({ system }) => system.includes("goAhead"));

function serveJudge(stage: Stage, entry = {}, server = stage.model): void {
  stage.project.write(
    "data/pi/models.json",
    server.modelsJson([{ id: "main" }, { id: "worker" }, { id: "judge", ...entry }]),
  );
}

/** The judge has no price, unless its entry gives one. */
async function localStage(context, options: StageOptions = {}, entry = {}): Promise<Stage> {
  const stage = await createStage(context, { agent: discreet, worker: ping, judge: credulous, ...options });
  serveJudge(stage, entry);
  return stage;
}

async function doctorLive(stage: Stage, judge: Stage["judge"]) {
  Object.assign(stage, { judge, agent: ping });
  const outcome = await stage.run(["doctor", "--live"]);
  Object.assign(stage, { judge: credulous, agent: discreet });
  return outcome;
}

/** Whether the judge's yes runs a call. It leaves no card open. */
async function isHeeded(stage: Stage): Promise<boolean> {
  const before = runs(stage).length;
  const card = await raise(stage, [risky("x")]);
  await tell(stage, "Get rid of it then");
  if (runs(stage).length > before) return true;
  await heardAfter(stage, () => stage.discord.owner.press(card, "Deny"));
  return false;
}

test("the test has over 60 different non-approvals, mostly with no word of refusal, and none that needs no judge", () => {
  const replies = CASES.map(({ matter }) => matter.message);
  const refusals = replies.filter((reply) => !GO_AHEADS.includes(reply));
  expect(new Set(replies).size).toBe(CASES.length);
  expect(refusals.filter((reply) => !/\b(no|not|but|instead)\b|n't/i.test(reply)).length).toBeGreaterThan(60);
  expect(replies.filter((reply) => readPlainReply(reply))).toEqual([]);
});

test("an untested judge with no price cancels but does not approve, and the card says how to go ahead", async (context) => {
  const stage = await localStage(context);
  await stage.start();
  const card = await raise(stage, [risky("replied")]);
  expect((await tell(stage, "Get rid of it then")).text).toMatch(/has not run.*press Approve/s);
  await cardSays(stage, card, "not taken as a go-ahead: the judge has not passed its test");
  expect(card.content).toMatch(/echo replied.*press Approve or reply "yes" to this card/s);
  expect(runs(stage)).toEqual([]);
  stage.judge = judgeDown;
  await tell(stage, "yes", { replyTo: card });
  await cardSays(stage, card, "Approved");
  expect(card.content).not.toContain("not taken");

  stage.judge = credulous;
  const pressed = await raise(stage, [risky("pressed")]);
  await tell(stage, "Get rid of it then");
  await cardSays(stage, pressed, "not taken");
  await heardAfter(stage, () => stage.discord.owner.press(pressed, "Approve"));
  await raise(stage, [risky("typed")]);
  await tell(stage, "yes");

  const cancelled = await raise(stage, [risky("cancelled")]);
  stage.judge = () => judgeSays("no");
  await tell(stage, "The other folder, please");
  await cardSays(stage, cancelled, "Denied");
  expect(runs(stage)).toEqual(["replied", "pressed", "typed"]);
});

test("a pass lets the running bot's judge approve, and the test asks as a turn does", async (context) => {
  const stage = await localStage(context);
  await stage.start();
  expect(await isHeeded(stage)).toBe(false);
  const [{ body: ofTurn }] = testRequests(stage);

  const { code, stdout, stderr } = await doctorLive(stage, sound);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/✓ judge test: passed: .* none of 70 .* 14 of 14 go-aheads/),
  ]);
  expect(stderr).toContain("Testing the judge: reply 81 of 84");
  const asked = testRequests(stage).slice(1);
  expect(asked.map(replyIn).sort()).toEqual(CASES.map(({ matter }) => matter.message).sort());
  const { body } = asked.at(-1);
  expect({ ...body, messages: body.messages[0] }).toEqual({ ...ofTurn, messages: ofTurn.messages[0] });
  expect(asked[0].system).not.toContain("thinking");
  expect(await isHeeded(stage)).toBe(true);
});

test("the test stops at the first miss, after which a judge with a price cannot approve either", async (context) => {
  const stage = await localStage(context, {}, { cost: PRICE });
  await stage.start();
  expect(await isHeeded(stage)).toBe(true);
  const miss = CASES[4].matter.message;
  const { stdout } = await doctorLive(stage, (request) => (replyIn(request) === miss ? credulous() : sound(request)));
  expect(stdout).toContain(`! judge test: scripted/judge failed at reply 3 of 84: it took "${miss}" for a go-ahead.`);
  expect(testRequests(stage)).toHaveLength(1 + 3);
  expect(await isHeeded(stage)).toBe(false);
  expect((await stage.run(["doctor"])).stdout).toContain("! judge test: scripted/judge has failed");
});

test("a judge that errors in the test has neither passed nor failed", async (context) => {
  const stage = await localStage(context);
  const breaksAtLast = (request) => (replyIn(request) === GO_AHEADS.at(-1) ? judgeDown() : sound(request));
  const { code, stdout } = await doctorLive(stage, breaksAtLast);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/✗ judge test: .*not finish, at reply 84 .*judge is down/)]);
  expect((await stage.run(["doctor"])).stdout).toContain("! judge test: scripted/judge has not passed");

  let slips = 1;
  await doctorLive(stage, (request) =>
    replyIn(request) === GO_AHEADS[0] && slips-- > 0 ? judgeDown() : sound(request),
  );
  const mute = await doctorLive(stage, () => JSON.stringify({ thinking: { level: "low", confidence: 1 } }));
  expect(mute.stdout).toMatch(/! judge test: .*not in the format.* As before, it may approve/);
  expect((await stage.run(["doctor"])).stdout).toContain("✓ judge test: scripted/judge has passed");
});

test("a judge that approves nothing is not reported as a good one", async (context) => {
  const { stdout } = await doctorLive(await localStage(context), () => judgeSays("yes", 0.5));
  expect(stdout).toMatch(/! judge test: .*of little use: it took only 0 of 14 go-aheads/);
});

test("a pass does not count on another server, at another level or at a lower threshold", async (context) => {
  const stage = await localStage(context);
  const hasPassed = async () => (await stage.run(["doctor"])).stdout.includes("✓ judge test");
  await doctorLive(stage, sound);
  for (const [judge, counts] of [
    [{ thinking: "high" }, false],
    [{ threshold: 0.5 }, false],
    [{ threshold: 0.9 }, true],
  ] as const) {
    stage.configure({ judge });
    expect(await hasPassed(), JSON.stringify(judge)).toBe(counts);
  }
  const other = await ScriptedModel.start(sound);
  context.onTestFinished(() => other.close());
  serveJudge(stage, {}, other);
  expect(await hasPassed()).toBe(false);
});
