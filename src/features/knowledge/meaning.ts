// Search by meaning. Passages are embedded in the background, and a query is compared with all of them.
import { sql } from "kysely";
import type { Core } from "../../core/core.ts";
import { explain } from "../../lib/problem.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { type Embedder, TooLarge } from "../../pi/embeddings.ts";
import type { Billing } from "../../pi/request.ts";
import { Setting } from "../../store/settings.ts";
import type { Scored } from "./bm25.ts";

export interface Block {
  id: number;
  version: number;
}

interface Vectors {
  version: number;
  passages: { document: number; position: number; vector: Int8Array; length: number }[];
}

const BATCH = 64;
const QUERY_PATIENCE = 3 * SECOND;
/** After a failure, so that an outage costs one wait and not one for each search. */
const PAUSE = 30 * SECOND;
const SHORTEST_TEXT = 100;
/** At a member's tier, so that a large collection cannot use up the owner's part of the budget. */
const BACKGROUND: Billing = { purpose: "embedding", agent: "(knowledge)", tier: "member" };

export class Meaning {
  readonly #core: Core<"models">;
  readonly #embedder: Embedder;
  /** The model that the stored vectors are from. */
  readonly #model: Setting<string>;
  readonly #blocks = new Map<number, Vectors>();
  readonly #pausedUntil = { queries: 0, passages: 0 };
  /** In characters. It shrinks until the server takes it, since no server says how much its model reads. */
  #longestText = Number.POSITIVE_INFINITY;

  constructor(core: Core<"models">, embedder: Embedder) {
    this.#core = core;
    this.#embedder = embedder;
    this.#model = new Setting(core.store, "knowledge.model");
  }

  /** Embeds the passages that have no vector, until none is left or the server fails. For the writing process only. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#core;
    if (clock() < this.#pausedUntil.passages) return;
    try {
      await this.#dropOtherModels();
      while (await this.#embedSome(signal));
    } catch (error) {
      if (signal.aborted) return;
      // Each try counts against the day's calls.
      this.#pausedUntil.passages = clock() + (clock() < this.#pausedUntil.passages + 2 * PAUSE ? 10 * PAUSE : PAUSE);
      log.warn(`knowledge: embedding is paused, because ${explain(error)}`);
    }
  }

  /** Undefined during an outage. */
  async vectorOf(query: string, billing: Billing, signal?: AbortSignal): Promise<Int8Array | undefined> {
    const { clock, log } = this.#core;
    if (clock() < this.#pausedUntil.queries || (await this.#model.get()) !== this.#embedder.model) return undefined;
    try {
      return (await this.#embed([query], { billing, timeoutMs: QUERY_PATIENCE, signal }))[0];
    } catch (error) {
      signal?.throwIfAborted();
      this.#pausedUntil.queries = clock() + PAUSE;
      log.warn(`knowledge: searches use keywords alone, because ${explain(error)}`);
      return undefined;
    }
  }

  /** The passages of these blocks that are nearest, best first. `all` are the blocks that still exist. */
  async nearest(query: Int8Array, blocks: Block[], all: Block[], most: number): Promise<Scored[]> {
    for (const id of this.#blocks.keys()) if (!all.some((block) => block.id === id)) this.#blocks.delete(id);
    const passages = [];
    for (const block of blocks) passages.push((await this.#vectorsIn(block)).passages);
    const comparable = passages.flat().filter(({ vector }) => vector.length === query.length);
    const scores = Float64Array.from(comparable, ({ vector, length }) => dot(query, vector) / length);
    const least = scores.toSorted().at(-Math.min(most, scores.length)) ?? 0;
    return comparable
      .flatMap(({ document, position }, at) =>
        (scores[at] ?? 0) >= least ? { document, position, score: scores[at] ?? 0 } : [],
      )
      .sort((a, b) => b.score - a.score)
      .slice(0, most);
  }

  async #vectorsIn({ id, version }: Block): Promise<Vectors> {
    const known = this.#blocks.get(id);
    if (known?.version === version) return known;
    const rows = await this.#core.store.db
      .selectFrom("documents")
      .innerJoin("passages", "passages.document", "documents.id")
      .select(["document", "position", "vector"])
      .where("block", "=", id)
      .where("vector", "is not", null)
      .execute();
    const passages = rows.map(({ document, position, vector: stored }) => {
      const vector = new Int8Array(Buffer.from(stored ?? "", "base64"));
      return { document, position, vector, length: Math.sqrt(dot(vector, vector)) || 1 };
    });
    this.#blocks.set(id, { version, passages });
    return { version, passages };
  }

  /** Two models' vectors cannot be compared. */
  async #dropOtherModels(): Promise<void> {
    const { store } = this.#core;
    if ((await this.#model.get()) === this.#embedder.model) return;
    await store.transaction(async () => {
      await store.db.updateTable("passages").set({ vector: null }).where("vector", "is not", null).execute();
      await store.db.updateTable("blocks").set({ version: sql`version + 1` }).execute();
      await this.#model.set(this.#embedder.model);
    });
  }

  /** Returns whether there were any. The newest go first. */
  async #embedSome(signal: AbortSignal): Promise<boolean> {
    const { store } = this.#core;
    const rows = await store.db
      .selectFrom("passages")
      .innerJoin("documents", "documents.id", "passages.document")
      .select(["document", "position", "path", "place", "text", "block"])
      .where("vector", "is", null)
      .orderBy("document", "desc")
      .limit(BATCH)
      .execute();
    if (rows.length === 0) return false;
    const texts = rows.map(({ path, place, text }) => [path, place, text].filter(Boolean).join("\n"));
    const vectors = await this.#embed(texts, { billing: BACKGROUND, timeoutMs: 5 * MINUTE, signal });
    await store.transaction(async () => {
      for (const [at, { document, position }] of rows.entries()) {
        const vector = Buffer.from(vectors[at] as Int8Array).toString("base64");
        await store.db
          .updateTable("passages")
          .set({ vector })
          .where((row) => row.and({ document, position }))
          .execute();
      }
      const blocks = [...new Set(rows.map(({ block }) => block ?? 0))];
      await store.db.updateTable("blocks").set({ version: sql`version + 1` }).where("id", "in", blocks).execute();
    });
    this.#pausedUntil.queries = 0;
    return true;
  }

  /** A request that is too large is halved, and a single text cut short. Keywords still find the end of it. */
  async #embed(
    texts: string[],
    call: { billing: Billing; timeoutMs: number; signal?: AbortSignal },
    shorter?: number,
  ): Promise<Int8Array[]> {
    const sent = texts.map((text) => text.slice(0, shorter ?? this.#longestText).toWellFormed());
    try {
      const vectors = await this.#core.calls.embed(call, this.#embedder, sent);
      // Only now is it known that the length was at fault.
      this.#longestText = shorter ?? this.#longestText;
      return vectors.map(inBytes);
    } catch (error) {
      const [only = "", second] = sent;
      if (!(error instanceof TooLarge) || (second === undefined && only.length < SHORTEST_TEXT)) throw error;
      if (second === undefined) return this.#embed(texts, call, Math.floor(0.75 * only.length));
      const half = Math.ceil(texts.length / 2);
      return [...(await this.#embed(texts.slice(0, half), call)), ...(await this.#embed(texts.slice(half), call))];
    }
  }
}

/** Only a vector's direction matters, and a byte a dimension keeps that. */
function inBytes(vector: number[]): Int8Array {
  const largest = vector.reduce((most, each) => Math.max(most, Math.abs(each)), 0) || 1;
  return Int8Array.from(vector, (each) => Math.round((127 * each) / largest));
}

function dot(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}
