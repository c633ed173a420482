import { expect, test } from "vitest";
import { LeaseLost, Supervisor } from "../../../src/core/jobs/supervisor.ts";

const queue = { close: async () => {} };

async function reasonOf(supervisor: Supervisor, lost: AbortSignal) {
  let reason: unknown;
  await supervisor.run("1", lost, async (signal) => {
    reason = signal.reason;
  });
  return reason;
}

test("work whose claim ends after a shutdown, or after its lease was lost, is cut off at once", async () => {
  const supervisor = new Supervisor(queue);
  expect(await reasonOf(supervisor, new AbortController().signal)).toBeUndefined();
  expect(await reasonOf(supervisor, AbortSignal.abort())).toBeInstanceOf(LeaseLost);
  await supervisor.close(0);
  expect(await reasonOf(supervisor, new AbortController().signal)).toMatchObject({
    message: "The bot is shutting down.",
  });
});
