import { sql } from "kysely";
import { isPrefix, queryTermsOf, termsOf } from "../../lib/text/search.ts";
import type { Store } from "../../store/store.ts";
import { rankPassages, type Scored, type Term } from "./bm25.ts";
import type { Block, Meaning } from "./meaning.ts";
import type { Passage } from "./passages.ts";

export interface Hit extends Passage {
  collection: string;
  path: string;
}

interface Search {
  query: string;
  collections: string[];
  /** With the query's vector, meaning counts as much as keywords. */
  near?: { meaning: Meaning; vector: Int8Array };
}

const MOST_TERMS = 150;
const MOST_DOCUMENTS = 10;
/** Further passages of documents that are among the hits already. */
const FURTHER = 3;
const CANDIDATES = 100;
/** In a query of so few words, each also matches the start of a longer one, which counts for less. */
const SHORT_QUERY = 3;
const PREFIX = { weight: 0.3, mostRows: 2000 };

/** The best passages first. Nothing outside `collections` has any bearing on them. */
export function searchKnowledge(
  store: Store,
  { query, collections, near }: Search,
): Promise<{ hits: Hit[]; terms: string[] }> {
  const terms = queryTermsOf(query, MOST_TERMS);
  return store.snapshot(async () => {
    const all = await store.db
      .selectFrom("blocks")
      .select(["id", "version", "collection", "layout"])
      .orderBy("id")
      .execute();
    const blocks = all.filter(({ collection }) => collections.includes(collection));
    if (blocks.length === 0) return { hits: [], terms };
    const layouts = blocks.map(({ layout }) => JSON.parse(layout));
    const byWords = rankPassages(layouts, await postingsOf(store, blocks, query, terms), {
      most: CANDIDATES,
      each: MOST_DOCUMENTS,
    });
    const byMeaning = await near?.meaning.nearest(near.vector, blocks, all, CANDIDATES);
    return { hits: await hitsAt(store, varied(byMeaning ? fused(byWords, byMeaning) : byWords)), terms };
  });
}

async function postingsOf({ db, dialect }: Store, blocks: Block[], query: string, terms: string[]): Promise<Term[]> {
  if (terms.length === 0) return [];
  // Without statistics on a table that has just been filled, Postgres may read all of it.
  if (dialect === "postgres") await sql`set local enable_seqscan = off; set local jit = off`.execute(db);
  const places = new Map(blocks.map(({ id }, place) => [id, place]));
  const postings = db
    .selectFrom("postings")
    .selectAll()
    .where("block", "in", [...places.keys()]);
  const listsIn = (rows: { block: number; list: string }[] = []): Term["lists"] =>
    rows.map(({ block, list }) => [places.get(block) ?? 0, JSON.parse(list)]);

  const exact = Map.groupBy(await postings.where("term", "in", terms).execute(), ({ term }) => term);
  const written = termsOf(query);
  const found = terms.map((term) => ({
    weight: written.filter((each) => each === term).length,
    lists: listsIn(exact.get(term)),
  }));
  for (const term of terms.length <= SHORT_QUERY ? terms.filter(isPrefix) : []) {
    const longer = postings.where("term", ">", term).where("term", "<", `${term}\u{10ffff}`).limit(PREFIX.mostRows);
    // With the word itself among them, a longer one is never rarer than it, and so never counts for more.
    found.push({ weight: PREFIX.weight, lists: listsIn([...(exact.get(term) ?? []), ...(await longer.execute())]) });
  }
  return found;
}

/** Each ranking's best counts as 1. Keywords count from no match, and meaning from the last of the nearest. */
function fused(byWords: Scored[], byMeaning: Scored[]): Scored[] {
  const sums = new Map<string, Scored>();
  const add = (ranking: Scored[], least: number): void => {
    const span = (ranking[0]?.score ?? 0) - least || 1;
    for (const { document, position, score } of ranking) {
      const key = `${document}/${position}`;
      sums.set(key, { document, position, score: (sums.get(key)?.score ?? 0) + (score - least) / span });
    }
  };
  add(byWords, 0);
  add(byMeaning, byMeaning.length > 1 ? (byMeaning.at(-1)?.score ?? 0) : 0);
  return [...sums.values()].filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
}

/** One long document may not crowd the others out, but fills the places that they leave. */
function varied(ranked: Scored[]): Scored[] {
  const firsts = [...Map.groupBy(ranked, ({ document }) => document).values()]
    .map(([best]) => best)
    .slice(0, MOST_DOCUMENTS);
  const end = firsts.length < MOST_DOCUMENTS ? ranked.length : ranked.indexOf(firsts.at(-1) as Scored);
  const further = ranked.slice(0, end).filter((each) => !firsts.includes(each));
  const chosen = new Set([...firsts, ...further.slice(0, Math.max(FURTHER, MOST_DOCUMENTS - firsts.length))]);
  return ranked.filter((each) => chosen.has(each));
}

async function hitsAt({ db }: Store, chosen: Scored[]): Promise<Hit[]> {
  const rows = await db
    .selectFrom("passages")
    .innerJoin("documents", "documents.id", "passages.document")
    .select(["document", "position", "collection", "path", "start", "place", "text"])
    .where((row) => row.or(chosen.map(({ document, position }) => row.and({ document, position }))))
    .execute();
  return chosen.flatMap(
    ({ document, position }) => rows.find((row) => row.document === document && row.position === position) ?? [],
  );
}
