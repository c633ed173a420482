import { expect, test, vi } from "vitest";
import { lazy, untilAborted } from "../../src/runtime/async.ts";
import { Loops } from "../../src/runtime/loops.ts";

const log = { warn: vi.fn() };

test("wake-ups during a run cost one further run, and other keys do not wait", async () => {
  const gate = Promise.withResolvers();
  const runs = [];
  const loops = new Loops(log, async (key) => {
    runs.push(key);
    if (key === "slow") await gate.promise;
  });
  for (const key of ["slow", "slow", "slow", "quick"]) loops.wake(key);
  expect(runs).toEqual(["slow", "quick"]);
  gate.resolve();
  await loops.idle();
  expect(runs).toEqual(["slow", "quick", "slow"]);
});

test("work that throws is run again, and closing ends the retries", async () => {
  const work = vi.fn().mockRejectedValue(new Error("down"));
  const loops = new Loops(log, work);
  loops.wake("key");
  await vi.waitFor(() => expect(work).toHaveBeenCalledTimes(2), { timeout: 30_000 });
  await loops.close();
  loops.wake("key");
  expect(work).toHaveBeenCalledTimes(2);
});

test("a lazy value loads once, but again after a failure", async () => {
  const load = vi.fn().mockRejectedValueOnce(new Error("not yet")).mockResolvedValue("ready");
  const value = lazy(load);
  await expect(value()).rejects.toThrow("not yet");
  expect([await value(), await value(), load.mock.calls.length]).toEqual(["ready", "ready", 2]);
});

test("work that ignores its signal is left behind when the signal aborts", async () => {
  const control = new AbortController();
  const waiting = untilAborted(new Promise(() => {}), control.signal);
  control.abort(new Error("stopped"));
  await expect(waiting).rejects.toThrow("stopped");
});
