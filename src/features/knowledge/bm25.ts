// An inverted index in blocks, and BM25 over all of them. Neither database's own full-text index can rank every match of
// a long question in time, and this one ranks alike on both.
import { rarity, saturation } from "../../lib/text/search.ts";

/** For each document of a block: its id, and then how many terms each of its passages has. */
export type Layout = [document: number, ...lengths: number[]][];

/** Pairs: how many of the block's passages lie between the last one that has a term and the next, and how often that has it. */
export type Postings = number[];

export interface Term {
  weight: number;
  /** By the place of a block among the layouts. Several lists for one block count as one term. */
  lists: [block: number, Postings][];
}

export interface Scored {
  document: number;
  position: number;
  score: number;
}

const TEXTBOOK = { k: 1.2, b: 0.75 };

/** Takes a block's passages one after the other. */
export class Inverter {
  readonly postings = new Map<string, Postings>();
  readonly #last = new Map<string, number>();
  #passages = 0;

  add(terms: string[]): void {
    const at = this.#passages++;
    for (const term of terms) {
      const [list, last] = [this.postings.get(term), this.#last.get(term)];
      if (list && last === at) (list[list.length - 1] as number)++;
      else if (list) list.push(at - (last ?? 0), 1);
      else this.postings.set(term, [at, 1]);
      this.#last.set(term, at);
    }
  }
}

/**
 * The passages that have any term, best first, with at most `each` of a document. A passage's score is its own and its
 * whole document's, so the words of a question count even where they are spread over a document.
 */
export function rankPassages(
  layouts: Layout[],
  terms: Term[],
  { most, each }: { most: number; each: number },
): Scored[] {
  const ids: number[] = [];
  const firsts: number[] = [];
  const owners: number[] = [];
  const lengths: number[] = [];
  const documentLengths: number[] = [];
  const offsets = layouts.map((layout) => {
    const offset = lengths.length;
    for (const row of layout) {
      firsts.push(lengths.length);
      let total = 0;
      for (let at = 1; at < row.length; at++) {
        owners.push(ids.length);
        lengths.push(row[at] as number);
        total += row[at] as number;
      }
      ids.push(row[0]);
      documentLengths.push(total);
    }
    return offset;
  });

  const [passages, documents] = [new Tally(lengths), new Tally(documentLengths)];
  for (const { weight, lists } of terms) {
    for (const [block, list] of lists) {
      for (let at = offsets[block] ?? 0, next = 0; next < list.length; next += 2) {
        at += list[next] as number;
        passages.count(at, list[next + 1] as number);
        documents.count(owners[at] as number, list[next + 1] as number);
      }
    }
    passages.endTerm(weight);
    documents.endTerm(weight);
  }

  const scores = passages.scores.map((own, at) => own && own + (documents.scores[owners[at] as number] as number));
  // Only the documents whose best passage is among the best are looked at again.
  const bests = new Float64Array(ids.length);
  for (let at = 0; at < scores.length; at++) {
    const owner = owners[at] as number;
    bests[owner] = Math.max(bests[owner] as number, scores[at] as number);
  }
  const least = bests.toSorted().at(-Math.min(most, ids.length)) || Number.MIN_VALUE;
  const byScore = (a: Scored, b: Scored): number => b.score - a.score;
  return [...ids.keys()]
    .filter((owner) => (bests[owner] as number) >= least)
    .sort((a, b) => (bests[b] as number) - (bests[a] as number))
    .slice(0, most)
    .flatMap((owner) =>
      [...scores.subarray(firsts[owner], firsts[owner + 1])]
        .flatMap((score, position) => (score > 0 ? { document: ids[owner] as number, position, score } : []))
        .sort(byScore)
        .slice(0, each),
    )
    .sort(byScore);
}

/** Adds up the scores of some texts, a term at a time. */
class Tally {
  readonly scores: Float64Array;
  readonly #lengths: number[];
  readonly #usualLength: number;
  readonly #times: Uint32Array;
  #holders: number[] = [];

  constructor(lengths: number[]) {
    this.#lengths = lengths;
    this.#usualLength = lengths.reduce((sum, each) => sum + each, 0) / lengths.length;
    this.scores = new Float64Array(lengths.length);
    this.#times = new Uint32Array(lengths.length);
  }

  count(text: number, times: number): void {
    if (this.#times[text] === 0) this.#holders.push(text);
    (this.#times[text] as number) += times;
  }

  endTerm(weight: number): void {
    const worth = weight * rarity(this.#holders.length, this.#lengths.length);
    for (const text of this.#holders) {
      const length = (this.#lengths[text] as number) / this.#usualLength;
      (this.scores[text] as number) += worth * saturation(this.#times[text] as number, length, TEXTBOOK);
      this.#times[text] = 0;
    }
    this.#holders = [];
  }
}
