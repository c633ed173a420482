import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { expect, onTestFinished, test, vi } from "vitest";
import { IDLE_MS, WorkerPool } from "../../src/lib/worker-pool.ts";

function poolOf(limits?) {
  const started: Worker[] = [];
  const script = `require("worker_threads").parentPort.on("message", (text) => { throw new Error(text) })`;
  const pool = new WorkerPool(() => started[started.push(new Worker(script, { eval: true })) - 1], limits);
  onTestFinished(() => pool.close());
  /** Uses a worker until `until` settles, and gives its place among those that were started. */
  const use = (key?: string, until?: Promise<unknown>, signal?: AbortSignal) =>
    pool.use(key, async ({ worker }) => Promise.resolve(until).then(() => started.indexOf(worker)), signal);
  return { pool, started, use, alive: () => started.map(({ threadId }) => threadId !== -1) };
}

test("a worker is used again only for its own key, and a use without a key has one to itself", async () => {
  const { use, alive } = poolOf();
  expect([await use("a"), await use("b"), await use("a"), await use(), await use()]).toEqual([0, 1, 0, 2, 3]);
  expect(alive()).toEqual([true, true, false, false]);
});

test("uses that overlap share a worker up to the limit, and one worker is kept for each key", async () => {
  const { use, alive } = poolOf({ usersEach: 2 });
  expect(await Promise.all([use("a"), use("a"), use("a")])).toEqual([0, 0, 1]);
  expect(alive()).toEqual([true, false]);
});

test("past the limit a use waits for an idle worker's place, and its signal ends the wait", async () => {
  const { use, started } = poolOf({ workers: 1 });
  const held = Promise.withResolvers();
  const stop = new AbortController();
  const [first, stopped, last] = [use("a", held.promise), use("b", undefined, stop.signal), use("c")];
  stop.abort(new Error("Stopped"));
  await expect(stopped).rejects.toThrow("Stopped");
  expect(started).toHaveLength(1);
  held.resolve(undefined);
  expect([await first, await last]).toEqual([0, 1]);
  await expect.poll(() => started[0].threadId).toBe(-1);
});

test("a worker that is spent, has failed while idle or has been idle too long is not used again", async () => {
  const { pool, use, started } = poolOf();
  await pool.use("a", async (lease) => Object.assign(lease, { isSpent: true }));
  expect(await use("a")).toBe(1);
  started[1].postMessage("Broken");
  await once(started[1], "error");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  expect(await use("a")).toBe(2);
  vi.advanceTimersByTime(IDLE_MS);
  expect(await use("a")).toBe(3);
});
