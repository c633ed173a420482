import { describe, expect, type TestContext } from "vitest";
import { test } from "../support/concurrent.ts";
import { postgresDatabase } from "../support/databases.ts";
import { audit, killDuring, loadOptions, restarters, sendLoad } from "../support/load.ts";
import { startStage } from "../support/stage.ts";

const LOAD = { agents: 8, messages: 120, burst: 8, seed: 7 };

async function expectNoFaults(context: TestContext, config: object, workers: number) {
  const stage = await startStage(context, { child: true, ...loadOptions(LOAD, config) });
  const restarts = await restarters(stage, workers);
  const sending = sendLoad(stage, LOAD);
  // Two kills of each process: three would rightly set aside a turn that was running during all of them.
  const kills = await killDuring(sending, 2000, restarts, 2 * restarts.length);
  const { sent } = await sending;
  await stage.idle();
  expect(kills).toBeGreaterThanOrEqual(2);
  expect(audit(stage, sent)).toEqual({ lost: 0, doubled: 0, outOfOrder: 0 });
}

test("bursts to many agents, through kills, lose, double and reorder nothing", (context) =>
  expectNoFaults(context, {}, 0));

describe("on Postgres", () => {
  test("the same holds with a worker that is killed too", { timeout: 240_000 }, async (context) =>
    expectNoFaults(context, { database: { url: await postgresDatabase(context) } }, 1),
  );
});
