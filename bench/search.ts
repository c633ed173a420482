import { pino } from "pino";
import { parseConfig } from "../src/config/parse.ts";
import { Conversations } from "../src/core/chat/conversations.ts";
import { searchHistory } from "../src/features/history/search.ts";
import { termLine } from "../src/lib/text/search.ts";
import { openBackend } from "../src/store/backends/open.ts";
import type { Store } from "../src/store/store.ts";
import { Postgres } from "../test/support/postgres.ts";
import { Project } from "../test/support/project.ts";
import { quantile } from "./measure.ts";

const TURNS = 200_000;
const WORDS = 50_000;
const SAMPLES = 9;

/** Words are named by how common they are: `w1x` is in most messages. The channel `small` has one turn in a thousand. */
const SEARCHES = {
  "a rare word": { query: "w40000x" },
  "a word that is not there": { query: "unicorn" },
  "the commonest word": { query: "w1x" },
  "five words, common to rare": { query: "w2x w30x w200x w1500x w20000x" },
  "five common words": { query: "w1x w2x w3x w4x w5x" },
  "the commonest word in a small channel": { query: "w1x", only: ["discord:small"] },
  "the commonest word, with only that channel readable": {
    query: "w1x",
    readable: async (all) => all.filter(({ host }) => host === "small"),
  },
};

/** history_search's query in a store of 200,000 turns, each a message of 15 words and an answer of 60. */
export async function search() {
  const figures = Object.fromEntries(Object.keys(SEARCHES).map((name) => [name, {}]));
  const postgres = await Postgres.start();
  try {
    for (const url of [undefined, postgres.url]) {
      const project = new Project();
      const config = parseConfig({ model: "scripted/main", database: { url } }, project.dir);
      const { store, close } = await openBackend(config, pino({ level: "silent" }), "chat");
      await fill(store);
      for (const [name, wanted] of Object.entries(SEARCHES)) {
        const times = [];
        for (let sample = 0; sample < SAMPLES; sample++) {
          const began = performance.now();
          await searchHistory(store, { limit: 8, readable: async (all) => all, ...wanted });
          times.push(Math.round(performance.now() - began));
        }
        figures[name][`ms on ${store.dialect}, median`] = quantile(times, 0.5);
      }
      await close();
      project.remove();
    }
  } finally {
    await postgres.close();
  }
  return figures;
}

async function fill(store: Store): Promise<void> {
  const conversations = new Conversations(store, "discord");
  const names = ["small", ...Array.from({ length: 20 }, (_, index) => `agent${index}`)];
  for (const name of names) await conversations.home(name);
  let seed = 1;
  // Zipf's law, from a seeded generator.
  const word = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return `w${Math.floor(WORDS ** (seed / 2_147_483_647))}x`;
  };
  for (let start = 0; start < 2 * TURNS; start += 2000) {
    const rows = Array.from({ length: 2000 }, (_, index) => {
      const id = start + index + 1;
      const turn = Math.ceil(id / 2);
      const text = Array.from({ length: id % 2 ? 15 : 60 }, word).join(" ");
      const conversation = conversations.homeId(names[turn % 1000 === 0 ? 0 : 1 + (turn % 20)]);
      return {
        id,
        turn,
        conversation,
        source: `message/${id}`,
        speaker: "Ann",
        at: id,
        untrusted: 0,
        text,
        terms: termLine(text),
      };
    });
    await store.db.insertInto("history").values(rows).execute();
  }
}
