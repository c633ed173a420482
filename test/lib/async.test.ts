import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";
import { deadline, lazy, onePerTick, untilAborted } from "../../src/lib/async.ts";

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

test("a crowd passes a onePerTick in order, and what each leaves for the event loop is done before the next", async () => {
  const pass = onePerTick();
  const steps = [];
  const crowd = ["a", "b", "c"].map(async (name) => {
    await pass();
    steps.push(`${name} works`);
    setImmediate(() => steps.push(`${name} sends`));
  });
  await Promise.all(crowd);
  expect(steps).toEqual(["a works", "a sends", "b works", "b sends", "c works"]);
});

test("a deadline aborts unless it is disposed of first", async () => {
  const [disposed, kept] = [deadline(1), deadline(2)];
  disposed[Symbol.dispose]();
  await once(kept.signal, "abort");
  expect(disposed.signal.aborted).toBe(false);
});

test("a deadline's signal is freed although it was combined twice, as Pi does with a call's", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const combineTwice = () => {
    using timeUp = deadline(1);
    const combined = AbortSignal.any([timeUp.signal, new AbortController().signal]);
    AbortSignal.any([combined, new AbortController().signal]);
    return new WeakRef(combined);
  };
  const signal = combineTwice();
  const isFreed = () => {
    collect();
    return signal.deref() === undefined;
  };
  await expect.poll(isFreed, { timeout: 10_000 }).toBe(true);
});
