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

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function rounded(value: number, digits = 0): number {
  return Number(value.toFixed(digits));
}

/** The CPU time of the bot's threads, and of the children that it has waited for. Linux only. */
export function cpuMs(stage: Stage): number {
  const fields = readFileSync(`/proc/${stage.bot.child.pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + 10 * Number(ticks), 0);
}

/** The most memory that the bot has had resident. Linux only. */
export function peakMb(stage: Stage): number {
  const status = readFileSync(`/proc/${stage.bot.child.pid}/status`, "utf8");
  return Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024);
}

/** Of a process and all that it has started. Linux only. */
export function residentMb(pid: number | string): number {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    return children.reduce((sum, child) => sum + residentMb(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}
