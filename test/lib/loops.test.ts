import { expect, test, vi } from "vitest";
import { Loops } from "../../src/lib/loops.ts";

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
