import { setTimeout as sleep } from "node:timers/promises";
import { quantile, residentMb } from "../measure.ts";
import type { Site } from "./site.ts";
import { Texts } from "./texts.ts";

export interface Group {
  cases: Case[];
  /** What the product has of this kind, by its own account. Each needs a case. */
  offered(site: Site): string[] | Promise<string[]>;
  open?(site: Site): Promise<AsyncDisposable | undefined>;
}

export interface Case {
  /** What it covers, and after a comma how. */
  name: string;
  covers?: string;
  /** What is large about its large run, if more than the installation. */
  large?: string;
  /** It begins on a bot that has just started, with this laid over the config. */
  restart?: object;
  /** It uses its input up, or takes too long to repeat. */
  once?: boolean;
  /** Why it cannot run on this machine. */
  lacks?: string;
  /** How long the bot is left alone before each run. */
  pauseMs?: number;
  /** Gets one run ready. The run gives its milliseconds, and throws unless the feature did its work. */
  prepare(site: Site): Promise<() => Promise<number>>;
}

/** A case ends at the first of these that it has reached: so many runs, which took so long with their pauses. */
const ENOUGH = [
  { runs: 5, ms: 0 },
  { runs: 3, ms: 600 },
  { runs: 1, ms: 2500 },
];
/** Keeps the bot under Discord's 50 requests a second, and lets the run before wind down. */
const PAUSE_MS = 40;
const SAMPLE_EVERY_MS = 10;

export async function time({ name, restart, once, pauseMs = PAUSE_MS, prepare }: Case, site: Site) {
  const times: number[] = [];
  let mb = 0;
  let spent = 0;
  const isEnough = () => ENOUGH.some(({ runs, ms }) => times.length >= runs && (once || spent >= ms));
  // So that its inputs are the same, whatever ran before.
  site.texts = new Texts(name);
  try {
    if (restart) await site.restart(restart);
    while (!isEnough()) {
      const run = await prepare(site);
      await sleep(pauseMs);
      const sample = () => (mb = Math.max(mb, residentMb(site.watched.child.pid)));
      const sampler = setInterval(sample, SAMPLE_EVERY_MS);
      times.push(await run().finally(() => clearInterval(sampler)));
      sample();
      spent += pauseMs + times.at(-1);
    }
  } catch (cause) {
    throw new Error(`${name} failed on the ${site.size} input.\n${site.stage.describe()}`, { cause });
  }
  return { first: Math.round(times[0]), ms: quantile(times, 0.5), mb: Math.round(mb) };
}

export async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function demand(text: string | undefined, expected: RegExp): void {
  if (!expected.test(text ?? "")) throw new Error(`Expected ${expected}, and got: ${text?.slice(0, 600)}`);
}
