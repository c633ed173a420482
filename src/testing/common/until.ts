import { setTimeout as sleep } from "node:timers/promises";

type Found<T> = T | false | null | undefined;

/** Polls until `probe` gives something truthy, and returns that. `what` completes "waited for ...". */
export async function until<T>(
  what: string,
  probe: () => Found<T> | Promise<Found<T>>,
  timeoutMs = 10_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}.`);
    await sleep(10);
  }
}
