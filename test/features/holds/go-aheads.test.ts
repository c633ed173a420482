import { expect } from "vitest";
import { HOUR } from "../../../src/lib/time.ts";
import type { Message } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import {
  cardSays,
  discreet,
  heardAfter,
  judgeDown,
  judgeSays,
  occupy,
  raise,
  risky,
  runs,
  tell,
} from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";

/** With a judge that takes anything for a yes, only the bot's own rules stand between a message and the call. */
const credulous = { agent: discreet, judge: () => judgeSays("yes") };

test("only a sure yes from the judge runs the call, and a no cancels it", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { judge: { threshold: 0.7 } } });
  await raise(stage, [risky("a")]);
  for (const judge of [() => judgeSays("yes", 0.69), judgeDown, () => judgeSays("other"), () => "yes"]) {
    stage.judge = judge;
    expect((await tell(stage, "It may be stale")).text).toMatch(/It may be stale.*has not run/s);
  }
  expect(runs(stage)).toEqual([]);

  stage.judge = () => judgeSays("yes", 0.7);
  const before = stage.requests("judge").length;
  expect((await tell(stage, "Get rid of it then")).text).toContain("did a");
  const asked = stage.requests("judge").slice(before);
  expect(asked.map(({ system }) => system)).toEqual([expect.stringMatching(/"thinking".*"goAhead"/s)]);
  expect(JSON.parse(asked[0].text)).toEqual({
    agentLastSaid: expect.stringContaining("Heard"),
    heldAction: expect.stringContaining("rm -f old.txt"),
    message: "Get rid of it then",
  });

  const card = await raise(stage, [risky("b")]);
  stage.judge = () => judgeSays("no");
  expect((await tell(stage, "yes, but use the other folder")).text).toMatch(/other folder.*cancelled/s);
  await cardSays(stage, card, "Denied");
  expect(runs(stage)).toEqual(["a"]);
});

test("a plain reply needs no judge, but only while the card is the agent's last post", async (context) => {
  const stage = await startStage(context, { agent: discreet, judge: judgeDown });
  for (const [mark, reply] of Object.entries({ a: "👍", b: "no", c: "ok go ahead" })) {
    await raise(stage, [risky(mark)]);
    const before = stage.requests("judge").length;
    await tell(stage, reply);
    expect(stage.requests("judge")).toHaveLength(before);
  }
  await raise(stage, [risky("d")]);
  await tell(stage, "How is the weather?");
  await tell(stage, "yes");
  expect(runs(stage)).toEqual(["a", "c"]);
});

test("a yes concerns the card that it replies to, or else the only card if that is recent", async (context) => {
  const stage = await startStage(context, { ...credulous, judge: () => judgeSays("other") });
  const first = await raise(stage, [risky("a")]);
  const second = await raise(stage, [risky("b")]);
  stage.judge = credulous.judge;
  await tell(stage, "that sounds like the thing to do");
  await tell(stage, "yes");
  await tell(stage, "yes", { replyTo: stage.posts().at(-1) });
  expect(runs(stage)).toEqual([]);

  await tell(stage, "yes", { replyTo: first });
  await tell(stage, "yes", { replyTo: first });
  stage.time.advance(HOUR);
  await tell(stage, "yes");
  expect(runs(stage)).toEqual(["a"]);
  await tell(stage, "yes", { replyTo: second });
  expect(runs(stage)).toEqual(["a", "b"]);
});

test("a plain yes or no directly under the newest of several cards answers that card", async (context) => {
  const stage = await startStage(context, { agent: discreet, judge: () => judgeSays("other") });
  for (const mark of ["a", "b"]) await raise(stage, [risky(mark)]);
  await tell(stage, "yes");
  await raise(stage, [risky("c")]);
  expect((await tell(stage, "no")).text).toMatch(/cancelled.*echo c/s);
  expect(runs(stage)).toEqual(["b"]);
});

test("a yes that goes with a click on one card does not fall to the other", async (context) => {
  const stage = await startStage(context, { agent: discreet, judge: () => judgeSays("other") });
  const { owner } = stage.discord;
  await raise(stage, [risky("bystander")]);
  for (const mark of ["typed-first", "clicked-first"]) {
    stage.judge = () => judgeSays("other");
    const card = await raise(stage, [risky(mark)]);
    const release = await occupy(stage);
    stage.judge = credulous.judge;
    if (mark === "typed-first") owner.say(stage.entry, "yes");
    await owner.press(card, "Approve");
    await cardSays(stage, card, "Approved");
    if (mark === "clicked-first") owner.say(stage.entry, "yes");
    release();
    await stage.until("the approved call", () => runs(stage).includes(mark));
    await stage.idle();
  }
  expect(runs(stage)).toEqual(["typed-first", "clicked-first"]);
});

test("early, edited, quoted, forwarded and attached text is no go-ahead, nor is a bot's", async (context) => {
  // With steering, the early yes would keep the card from being raised at all.
  const stage = await startStage(context, { ...credulous, config: { steering: false } });
  const { owner, otherBot } = stage.discord;
  stage.agent = (request) => {
    stage.agent = discreet;
    owner.say(stage.entry, "yes");
    return discreet(request);
  };
  await tell(stage, order(risky("a")));
  const early = stage.entry.messages.find(({ content }) => content === "yes");

  otherBot.say(stage.entry, "yes");
  await tell(stage, "> yes");
  await tell(stage, "```\nyes\n```");
  await tell(stage, "", { forward: early });
  await tell(stage, "", { files: [{ name: "answer.txt", data: "yes" }] });

  stage.judge = () => judgeSays("other");
  const release = await occupy(stage);
  stage.judge = credulous.judge;
  owner.edit(owner.say(stage.entry, "hmm"), "yes");
  await stage.heardAll();
  expect((await heardAfter(stage, release)).text).toContain("\nyes\n");
  expect(runs(stage)).toEqual([]);

  await tell(stage, "yes");
  expect(runs(stage)).toEqual(["a"]);
});

test("messages taken together are judged together, and a yes that is taken back in time runs nothing", async (context) => {
  const stage = await startStage(context, { agent: discreet, judge: () => judgeSays("other") });
  const { owner } = stage.discord;
  await raise(stage, [risky("a")]);
  const release = await occupy(stage);
  owner.say(stage.entry, "yes");
  owner.say(stage.entry, "wait, what?");
  await stage.heardAll();
  await heardAfter(stage, release);
  expect(JSON.parse(stage.requests("judge").at(-1).text).message).toBe("yes\nwait, what?");

  stage.judge = async () => {
    stage.judge = () => judgeSays("no");
    owner.say(stage.entry, "wait, no");
    await stage.heardAll();
    return judgeSays("yes");
  };
  await stage.ask("Get rid of it", "Heard");
  await stage.waitForPost("Denied");
  expect(runs(stage)).toEqual([]);
});

test("a yes that is edited or deleted while the judge reads it runs nothing", async (context) => {
  const stage = await startStage(context, credulous);
  const { owner } = stage.discord;
  await raise(stage, [risky("a")]);
  for (const takeBack of [(yes: Message) => owner.edit(yes, "Keep it"), (yes: Message) => owner.delete(yes)]) {
    const request = await heardAfter(stage, () => {
      const yes = owner.say(stage.entry, "Get rid of it");
      stage.judge = async () => {
        takeBack(yes);
        await stage.heardAll();
        return judgeSays("yes");
      };
    });
    expect(request.text).toContain("A held call still waits");
    expect(runs(stage)).toEqual([]);
  }

  stage.judge = credulous.judge;
  await tell(stage, "Get rid of it");
  expect(runs(stage)).toEqual(["a"]);
});
