// What people wait for when the judge and the model are as slow as real ones.
import { setTimeout as sleep } from "node:timers/promises";
import type { Channel } from "../src/testing/index.ts";
import { loadOptions } from "../test/support/load.ts";
import { cpuMs, median, onStage, rounded } from "./measure.ts";
import { type Rival, withRivals } from "./rivals.ts";

const JUDGE_MS = 600;
const MODEL_MS = 800;
const STREAMS = 30;
const TOKEN_MS = 20;

export async function waits() {
  const { bare, ours } = await judgedTurn();
  const figures = {
    "a turn of the bare bot, ms": rounded(bare),
    "a judged turn, ms": rounded(ours),
    "first token to first words, ms": rounded(await firstWords()),
    "CPU a token in answers of 1,000, ms": rounded(await cpuPerToken(1000), 3),
    "CPU a token in answers of 4,000, ms": rounded(await cpuPerToken(4000), 3),
  };
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, { value }]));
}

function judgedTurn() {
  const options = {
    config: { judge: { headStart: true } },
    judge: () => ({ text: '{"thinking": {"level": "low", "confidence": 0.9}}', delayMs: JUDGE_MS }),
    agent: () => ({ text: "Done.", delayMs: MODEL_MS }),
  };
  const steady = async (rival: Rival) => {
    await rival.start();
    const times = [];
    while (times.length < 12) times.push(await sleep(250).then(() => rival.ask()));
    // In the first few, Roundtable learns that its judge is slow.
    return median(times.slice(5));
  };
  return withRivals(options, async (bare, ours) => ({ bare: await steady(bare), ours: await steady(ours) }));
}

function firstWords() {
  let firstTokenAt = 0;
  const agent = () => {
    firstTokenAt = Date.now();
    return { text: answerOf(100), tokenMs: TOKEN_MS };
  };
  return onStage({ agent }, async (stage) => {
    const times = [];
    while (times.length < 5) {
      const { createdAt } = await stage.ask("Tell me about tides.", "The end.");
      times.push(createdAt - firstTokenAt);
    }
    return median(times);
  });
}

/** All that the bot does for thirty answers that stream at once, by the token. */
function cpuPerToken(tokens: number) {
  const { config } = loadOptions({ agents: STREAMS }, { limits: { modelCalls: STREAMS } });
  return onStage({ config }, async (stage) => {
    const channels = Array.from({ length: STREAMS }, (_, index) => stage.discord.channel(`agent-${index}`));
    await Promise.all(channels.map((channel) => stage.ask("Hello.", "Done.", { channel })));
    const writing = new Set<Channel>(channels);
    stage.discord.onMessage(
      ({ channel, content, files }) => (content.includes("The end.") || files.length > 0) && writing.delete(channel),
    );
    stage.agent = () => ({ text: answerOf(tokens), tokenMs: TOKEN_MS });
    await sleep(1000);
    const before = cpuMs(stage);
    for (const channel of channels) stage.discord.owner.say(channel, "Tell me about tides.");
    await stage.until("every answer to end", () => writing.size === 0, 3 * tokens * TOKEN_MS);
    return (cpuMs(stage) - before) / STREAMS / tokens;
  });
}

function answerOf(words: number): string {
  const sentence = "Twice a day the sea comes in, and twice it goes out.".split(" ");
  return `${Array.from({ length: words - 2 }, (_, index) => sentence[index % sentence.length]).join(" ")} The end.`;
}
