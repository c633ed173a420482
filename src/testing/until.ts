import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `probe` gives something truthy, and returns that. `what` completes "waited for ...". */
export async function until<T>(
  what: string,
  probe: () => T | false | null | undefined,
  timeoutMs = 10_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const found = probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}.`);
    await sleep(10);
  }
}
