import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { HOUR } from "../../src/lib/time.ts";
import { realTimers, sleep } from "../../src/lib/timers.ts";
import { MovableTime } from "../support/time.ts";

test("a sleep ends when its time is up, and leaves no listener on its signal", async () => {
  const { signal } = new AbortController();
  await sleep(realTimers, 1, signal);
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("a sleep ends early when its signal aborts, or has aborted", async () => {
  const control = new AbortController();
  const sleeping = sleep(realTimers, HOUR, control.signal);
  control.abort();
  await expect(sleeping).resolves.toBeUndefined();
  await expect(sleep(realTimers, HOUR, control.signal)).resolves.toBeUndefined();
});

test("moving time fires the timers that are due, in order, and none that was cancelled", () => {
  const time = new MovableTime();
  const fired: string[] = [];
  time.after(3 * HOUR, () => fired.push("third"));
  time.after(9 * HOUR, () => fired.push("last"));
  time.after(2 * HOUR, () => fired.push("cancelled"))();
  const stop = time.every(HOUR, () => fired.push("hourly"));
  time.advance(4 * HOUR);
  expect(fired.splice(0)).toEqual(["hourly", "third"]);
  time.advance(HOUR);
  stop();
  time.advance(5 * HOUR);
  expect(fired).toEqual(["hourly", "last"]);
});
