import { expect, test } from "vitest";
import { Display } from "../../../src/core/turn/display.ts";
import { drafting } from "../../../src/pi/reply-text.ts";

/** Streams a word every 20 ms on a clock of its own, and gives the times at which a draft was stored. */
async function draftTimes(words: string[]): Promise<number[]> {
  let now = 0;
  const due = new Map<() => void, number>();
  const times: number[] = [];
  const after = (ms: number, fire: () => void) => {
    due.set(fire, now + ms);
    return () => due.delete(fire);
  };
  const show = async (_bundle, _conversation, posts) => posts.text0 && times.push(now);
  const surface = { can: { edit: true }, async typing() {} };
  const core = { clock: () => now, timers: { after }, surface, outbox: { show }, config: { display: {} } };
  const turn = { plan: {}, conversation: { scope: {} }, inputs: [{}], trace: { tools: [] }, commit: (work) => work() };
  const display = new Display({ ...core, log: { debug: (error) => expect.unreachable(error.err) } }, turn, () => []);
  const onText = drafting((draft) => display.stream(draft));
  for (let count = 1; count <= words.length; count++) {
    onText(words.slice(0, count).join(" "));
    now += 20;
    for (const [fire, at] of due) if (at <= now && due.delete(fire)) fire();
    await new Promise(setImmediate);
  }
  return times;
}

const words = (count: number) => Array.from({ length: count }, () => "word");

test("an answer that is over within 200 ms has no draft", async () => {
  expect(await draftTimes(words(9))).toEqual([]);
});

test("a slower answer's first words are shown after 200 ms, and more each second", async () => {
  expect(await draftTimes(words(120).fill("a"))).toEqual([200, 1200, 2200]);
});

test("a long draft is updated every five seconds", async () => {
  const times = await draftTimes(words(800));
  expect(Math.max(...times.slice(1).map((time, index) => time - times[index]))).toBe(5000);
});

test("first words that follow thinking in the text wait no longer", async () => {
  expect(await draftTimes(["<think>", ...words(22), "</think>", ...words(10)])).toEqual([600]);
});
