// Bursts of messages to many agents, for the benchmark and for its short version among the tests.

import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import type { Channel } from "../../src/testing/index.ts";
import type { Command } from "./command.ts";
import { answered, echo } from "./echo.ts";
import type { Stage, StageOptions } from "./stage.ts";

export const MODEL_MS = 200;

export interface Load {
  agents: number;
  messages: number;
  /** Messages written at the same instant. */
  burst: number;
  /**
   * With a gap, each burst goes to one agent and they come at that pace. Without, each message goes to any agent, and
   * the next burst comes as soon as at most one burst is unanswered, so that the bot is never idle.
   */
  gapMs?: number;
  seed: number;
}

/** The judge and the agents each take `MODEL_MS`. The daily caps are out of reach, and every other limit is the default. */
export function loadOptions({ agents }: Load, config: object = {}): StageOptions {
  const team = Array.from({ length: agents }, (_, index) => ({
    name: `agent-${index}`,
    displayName: `Agent ${index}`,
    prompt: "You repeat markers.",
  }));
  return {
    config: { agents: team, budget: { dailyUsd: 1e6, dailyCalls: 1e6 }, ...config },
    agent: (request) => ({ text: echo(request), delayMs: MODEL_MS }),
    judge: () => ({ text: '{"thinking": {"level": "low", "confidence": 0.9}}', delayMs: MODEL_MS }),
  };
}

/** Resolves when every message has been answered, or nothing has been for two minutes. */
export async function sendLoad(stage: Stage, { agents, messages, burst, gapMs, seed }: Load) {
  const channels = Array.from({ length: agents }, (_, index) => stage.discord.channel(`agent-${index}`));
  const sent = new Map<Channel, string[]>(channels.map((channel) => [channel, []]));
  const waiting = new Set<string>();
  let lastAnswerAt = Date.now();
  stage.discord.onMessage(({ webhookId, content }) => {
    for (const marker of (webhookId && content.match(/\bm\d+\b/g)) || []) {
      if (waiting.delete(marker)) lastAnswerAt = Date.now();
    }
  });
  const untilWaiting = async (most: number) => {
    while (waiting.size > most && Date.now() - lastAnswerAt < 120_000) await sleep(20);
  };

  const picks = await fc.sample(fc.noBias(fc.constantFrom(...channels)), { seed, numRuns: messages });
  for (const index of picks.keys()) {
    if (index % burst === 0) await (gapMs ? sleep(gapMs) : untilWaiting(burst));
    const channel = picks[gapMs ? index - (index % burst) : index];
    waiting.add(`m${index}`);
    sent.get(channel)?.push(`m${index}`);
    stage.discord.owner.say(channel, `m${index}`);
  }
  await untilWaiting(0);
  return { sent, lastAnswerAt };
}

/** Compares what was answered in each channel with what was sent there. */
export function audit(stage: Stage, sent: Map<Channel, string[]>) {
  const faults = { lost: 0, doubled: 0, outOfOrder: 0 };
  for (const [channel, expected] of sent) {
    const got = answered(stage, channel);
    const once = [...new Set(got)];
    faults.lost += expected.filter((marker) => !once.includes(marker)).length;
    faults.doubled += got.length - once.length;
    faults.outOfOrder += once.filter(
      (marker, index) => index > 0 && expected.indexOf(marker) < expected.indexOf(once[index - 1]),
    ).length;
  }
  return faults;
}

/** Kills and restarts the bot and its workers, each in turn, until `load` settles. Resolves to the number of kills. */
export async function killDuring(
  load: Promise<unknown>,
  everyMs: number,
  restarts: (() => Promise<unknown>)[],
  most = Infinity,
) {
  let kills = 0;
  while (kills < most && (await Promise.race([load.then(() => false), sleep(everyMs, true)])))
    await restarts[kills++ % restarts.length]();
  return kills;
}

/** Starts the workers. Gives, for the bot and for each of them, a function that kills it and starts another. */
export async function restarters(stage: Stage, workers: number) {
  const commands = ["start", ...Array(workers).fill("worker")];
  const running = commands.map((command) => (command === "start" ? stage.bot : stage.spawn([command]))) as Command[];
  await stage.until("the workers", () => running.every(({ ready }) => ready));
  return commands.map((command, index) => async () => {
    await running[index].end("SIGKILL");
    running[index] = command === "start" ? stage.spawnBot() : stage.spawn([command]);
  });
}
