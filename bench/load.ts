import type { Channel } from "../src/testing/index.ts";
import { audit, killDuring, type Load, loadOptions, MODEL_MS, restarters, sendLoad } from "../test/support/load.ts";
import { freePort } from "../test/support/ports.ts";
import { findPostgres, NO_POSTGRES, Postgres } from "../test/support/postgres.ts";
import type { Stage } from "../test/support/stage.ts";
import { onStage, peakMb, quantile } from "./measure.ts";

const BURSTS: Load = { agents: 200, messages: 2000, burst: 5, gapMs: 100, seed: 7 };
const FLAT_OUT: Load = { agents: 200, messages: 2000, burst: 50, seed: 7 };
const KILL_EVERY_MS = 5000;

export async function load() {
  return { bursts: await measure(BURSTS), "flat out": await measure(FLAT_OUT) };
}

export async function scale() {
  return { "flat out, 20,000": await measure({ ...FLAT_OUT, messages: 10 * FLAT_OUT.messages }) };
}

export async function kills() {
  const results = { SQLite: await measureWithKills({}, 0) };
  if (!findPostgres()) {
    console.log(NO_POSTGRES);
    return results;
  }
  const postgres = await Postgres.start({ durable: true });
  try {
    const database = { url: await postgres.createDatabase() };
    return { ...results, "Postgres, 3 workers": await measureWithKills({ database }, 3) };
  } finally {
    await postgres.close();
  }
}

function measure(size: Load) {
  return onStage(loadOptions(size), async (stage) => {
    const began = Date.now();
    const { sent, lastAnswerAt } = await sendLoad(stage, size);
    // Serving the metrics that `idle` reads would add to the memory. A clean stop also finishes what is under way.
    const peak = peakMb(stage);
    await stage.stop();
    const times = ownTimes(stage, [...sent.keys()]);
    const own = times.map(({ queued, inTurn }) => queued + inTurn);
    return {
      ...audit(stage, sent),
      turns: own.length,
      seconds: Math.round((lastAnswerAt - began) / 1000),
      "own ms, median": quantile(own, 0.5),
      "own ms, p95": quantile(own, 0.95),
      "in the turn, median": quantile(
        times.map(({ inTurn }) => inTurn),
        0.5,
      ),
      "peak MB": peak,
    };
  });
}

async function measureWithKills(config: object, workers: number) {
  return onStage({ ...loadOptions(BURSTS, config), port: await freePort() }, async (stage) => {
    const restarts = await restarters(stage, workers);
    const began = Date.now();
    const sending = sendLoad(stage, BURSTS);
    const killed = await killDuring(sending, KILL_EVERY_MS, restarts);
    const { sent, lastAnswerAt } = await sending;
    await stage.idle();
    return { ...audit(stage, sent), kills: killed, seconds: Math.round((lastAnswerAt - began) / 1000) };
  });
}

/**
 * From when a turn could begin (its first message is written and the turn before it has ended) until its reply is in
 * Discord, less the model's time for two calls and the wait for a free one. `queued` is the part before it began.
 */
function ownTimes(stage: Stage, channels: Channel[]): { queued: number; inTurn: number }[] {
  const logged = stage.bot.logs.filter(({ msg }) => msg === "turn answered");
  const turnsByAgent = Map.groupBy(logged, ({ agent }) => agent);
  return channels.flatMap((channel) => {
    const turns = turnsByAgent.get(channel.name) ?? [];
    const writtenAt = new Map(channel.messages.map(({ content, createdAt }) => [content, createdAt]));
    const replies = stage.posts(channel).filter(({ content }) => content.startsWith("heard "));
    return replies.map((reply, index) => {
      const couldBegin = Math.max(writtenAt.get(/m\d+/.exec(reply.content)[0]), turns[index - 1]?.time ?? 0);
      const { time, ms, waitedMs } = turns[index];
      const began = time - ms;
      return { queued: began - couldBegin, inTurn: reply.createdAt - began - 2 * MODEL_MS - waitedMs };
    });
  });
}
