import { readFileSync } from "node:fs";
import { LoopbackDiscord, ScriptedModel } from "../src/testing/index.ts";
import { Stage, type StageOptions } from "../test/support/stage.ts";

/** Runs `work` on a started bot. */
export async function onStage<T>(options: StageOptions, work: (stage: Stage) => Promise<T>): Promise<T> {
  const model = await ScriptedModel.start((request) =>
    (({ judge: stage.judge, worker: stage.worker })[request.model] ?? stage.agent)(request),
  );
  model.recording = false;
  const stage: Stage = new Stage(await LoopbackDiscord.start(), model, options);
  try {
    await stage.start();
    return await work(stage);
  } finally {
    await stage.close();
  }
}

export function quantile(values: number[], share: number): number {
  return Math.round(values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]);
}

/** The most memory that the bot has had resident. Linux only. */
export function peakMb(stage: Stage): number {
  const status = readFileSync(`/proc/${stage.bot.child.pid}/status`, "utf8");
  return Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024);
}
