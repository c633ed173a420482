import { expect, test, vi } from "vitest";
import { lazy, turnstile, untilAborted } from "../../src/runtime/async.ts";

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

test("a crowd passes a turnstile in order, and what each leaves for the event loop is done before the next", async () => {
  const pass = turnstile();
  const steps = [];
  const crowd = ["a", "b", "c"].map(async (name) => {
    await pass();
    steps.push(`${name} works`);
    setImmediate(() => steps.push(`${name} sends`));
  });
  await Promise.all(crowd);
  expect(steps).toEqual(["a works", "a sends", "b works", "b sends", "c works"]);
});
