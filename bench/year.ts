import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "../src/testing/common/loopback.ts";
import type { Stage } from "../test/support/stage.ts";
import { repeatLastTurn } from "./history.ts";
import { cpuMs, onStage } from "./measure.ts";

const STORED_TURNS = 200_000;
const SAMPLES = 200;

/** The CPU that a turn and a web_read cost in a new store, and in one that holds a busy year. Linux only. */
export async function year() {
  const site = await listenOnLoopback();
  site.server.on("request", (_, response) =>
    response.setHeader("content-type", "text/plain").end("High water at six. ".repeat(50)),
  );
  const url = `${site.origin}/tides`;
  const agent = ({ text, toolResult }) =>
    text.includes("Read it") && !toolResult
      ? { toolCalls: [{ name: "web_read", args: { url } }] }
      : "That is the answer.";
  const config = {
    web: { allowRanges: ["127.0.0.1/32"] },
    limits: { messagesPerMinute: 100_000 },
    budget: { dailyCalls: false },
  };

  async function measure(stage: Stage) {
    const cpuOf = async (text: string) => {
      await stage.discord.owner.run(stage.entry, "/roundtable new");
      await stage.ask(text, "That is the answer.");
      const before = cpuMs(stage);
      for (let sample = 0; sample < SAMPLES; sample++) await stage.ask(text, "That is the answer.");
      return Math.round((10 * (cpuMs(stage) - before)) / SAMPLES) / 10;
    };
    // Housekeeping has the copied turns to index.
    for (let before = -Infinity; cpuMs(stage) - before > 50; await sleep(1000)) before = cpuMs(stage);
    // The first round warms the process up.
    await cpuOf("Hello");
    return { "ms of CPU, a turn": await cpuOf("Hello"), "a turn with web_read": await cpuOf("Read it") };
  }

  return onStage({ agent, config }, async (stage) => {
    await stage.ask(`See ${url}`, "That is the answer.");
    const fresh = await measure(stage);
    await stage.ask(`What of ${url}?`, "That is the answer.");
    await repeatLastTurn(stage, STORED_TURNS);
    return { "a new store": fresh, "200,000 stored turns": await measure(stage) };
  }).finally(site.close);
}
