// An answer seldom repeats the words of its question. So a hit comes with the messages around it, and those count
// towards each other's rank.
import type { Period } from "../../lib/local-time.ts";
import { excerpt } from "../../lib/text/search.ts";
import { DAY } from "../../lib/time.ts";
import type { Store } from "../../store/store.ts";
import { HIDDEN } from "./rows.ts";
import { type Results, type Said, saidIn } from "./search.ts";

export interface Line {
  said: Said;
  excerpt: string;
  /** It matches best of its exchange. */
  isHit: boolean;
}

/** Messages that follow each other in one conversation. */
export type Exchange = Line[];

/** What a match counts for a message, from two messages before it to two after. */
const NEARNESS = [0.4, 0.6, 1, 0.4, 0.4];
const REACH = 2;
const EXCERPT = { chosen: 400, beside: 200 };

/** The best exchanges first, as many as `fit`. There is one at least, if anything matches. */
export async function exchangesOf(
  store: Store,
  { hits, terms, scorer }: Results,
  period: Period,
  fit: (exchanges: Exchange[]) => boolean,
): Promise<Exchange[]> {
  const runs = await runsAround(store, hits, period);
  const scores = new Map(runs.flat().map((said) => [said, scorer(said)]));
  const ranked = runs
    .flatMap((run) =>
      run.map((said, at) => {
        const near = NEARNESS.map((share, offset) => ({ share, of: scores.get(run[at + offset - REACH] as Said) }));
        const ofTerms = terms.map((_, term) => Math.max(...near.map(({ share, of }) => share * (of?.[term] ?? 0))));
        return { said, beside: [run[at - 1], run[at + 1]], score: sum(ofTerms) };
      }),
    )
    .sort((a, b) => b.score - a.score || b.said.at - a.said.at);

  const texts = new Map(runs.flat().map((said) => [said, excerpt(said.text, terms, EXCERPT.beside)]));
  let shown = new Map<Said, string>();
  let exchanges: Exchange[] = [];
  for (const { said, beside } of ranked) {
    const isMatch = sum(scores.get(said)) > 0;
    if (!isMatch && !beside.some((each) => each && shown.has(each))) continue;
    const more = new Map(shown).set(said, excerpt(said.text, terms, EXCERPT.chosen));
    for (const each of isMatch ? beside : []) if (each && !more.has(each)) more.set(each, texts.get(each) ?? "");
    const tried = grouped(runs, more, (each) => sum(scores.get(each)));
    if (fit(tried) || exchanges.length === 0) [shown, exchanges] = [more, tried];
  }
  return exchanges;
}

/** In the order in which their first messages were chosen. */
function grouped(runs: Said[][], shown: Map<Said, string>, scoreOf: (said: Said) => number): Exchange[] {
  const groups: Said[][] = [];
  for (const run of runs) {
    for (const [at, said] of run.entries()) {
      if (!shown.has(said)) continue;
      if (!shown.has(run[at - 1] as Said)) groups.push([]);
      groups.at(-1)?.push(said);
    }
  }
  const order = [...shown.keys()];
  const placeOf = (group: Said[]): number => order.findIndex((said) => group.includes(said));
  return groups
    .sort((a, b) => placeOf(a) - placeOf(b))
    .map((group) => {
      const hit = group.reduce((best, said) => (scoreOf(said) > scoreOf(best) ? said : best));
      return group.map((said) => ({ said, excerpt: shown.get(said) ?? "", isHit: said === hit }));
    });
}

/** Each hit with those that were said just before and after it. Where such runs overlap, they are one. */
async function runsAround(store: Store, hits: Said[], period: Period): Promise<Said[][]> {
  let runs: number[][] = [];
  for (const hit of hits) {
    const ids = [hit.id, ...(await beside(store, hit, "<", period)), ...(await beside(store, hit, ">", period))];
    const touching = runs.filter((run) => run.some((id) => ids.includes(id)));
    const joined = [...new Set([...ids, ...touching.flat()])].sort((a, b) => a - b);
    runs = [...runs.filter((run) => !touching.includes(run)), joined];
  }
  const conversations = new Map(hits.map(({ conversation }) => [conversation.id, conversation]));
  const said = await saidIn(store, runs.flat(), conversations);
  return runs.map((run) => said.filter(({ id }) => run.includes(id)));
}

/** What lies more than a day apart is no part of one exchange. */
async function beside(
  { db }: Store,
  hit: Said,
  side: "<" | ">",
  { since = 0, before = Infinity }: Period,
): Promise<number[]> {
  const rows = await db
    .selectFrom("history")
    .select(["id", "at"])
    .where("conversation", "=", hit.conversation.id)
    .where("id", side, hit.id)
    .where("text", "!=", "")
    .where("terms", "!=", HIDDEN)
    .orderBy("id", side === "<" ? "desc" : "asc")
    .limit(REACH)
    .execute();
  return rows.filter(({ at }) => at >= since && at < before && Math.abs(at - hit.at) < DAY).map(({ id }) => id);
}

function sum(numbers: number[] = []): number {
  return numbers.reduce((total, each) => total + each, 0);
}
