import { pino } from "pino";
import { parseConfig } from "../src/config/parse.ts";
import { searchKnowledge } from "../src/features/knowledge/search.ts";
import { Sync } from "../src/features/knowledge/sync.ts";
import { Secrets } from "../src/lib/secrets.ts";
import { openBackend } from "../src/store/backends/open.ts";
import { Postgres } from "../test/support/postgres.ts";
import { Project } from "../test/support/project.ts";
import { Texts } from "./features/texts.ts";
import { quantile } from "./measure.ts";

const DOCUMENTS = 10_000;
const SAMPLES = 15;
const LENGTHS = { "short documents": 1200, "documents of 8,000 characters": 8000 };

/** Reading and searching a collection of 10,000 Markdown files, in milliseconds. */
export async function knowledge() {
  const figures = {};
  const postgres = await Postgres.start();
  try {
    for (const url of [undefined, postgres.url]) {
      for (const [name, length] of Object.entries(LENGTHS)) {
        figures[`${url ? "postgres" : "sqlite"}, ${name}`] = await measure(url, length);
      }
    }
  } finally {
    await postgres.close();
  }
  return figures;
}

async function measure(url: string | undefined, length: number) {
  const [project, texts, log] = [new Project(), new Texts(`knowledge ${length}`), pino({ level: "silent" })];
  const write = (n: number) => project.write(`data/knowledge/${length}/${n % 20}/${n}.md`, texts.markdown(length));
  for (let n = 0; n < DOCUMENTS; n++) write(n);
  const config = parseConfig({ model: "scripted/main", database: { url } }, project.dir);
  const { store, close } = await openBackend(config, log, "chat");
  const newSync = () => new Sync({ config, store, log, secrets: new Secrets() }, new AbortController().signal);
  let sync = newSync();
  const catchUp = async () => {
    while (await sync.round());
  };
  const searching = async (words: number) => {
    const times = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      times.push(await timed(() => searchKnowledge(store, { query: texts.words(words), collections: [`${length}`] })));
    }
    return `${quantile(times, 0.5)} (most ${Math.max(...times)})`;
  };

  const figures = { "first reading": await timed(catchUp), "a listing": await timed(catchUp) };
  write(1);
  figures["one edit"] = await timed(catchUp);
  sync = newSync();
  figures["a restart"] = await timed(catchUp);
  for (const words of [3, 12, 40]) figures[`${words} words`] = await searching(words);
  await close();
  project.remove();
  return figures;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return Math.round(performance.now() - began);
}
