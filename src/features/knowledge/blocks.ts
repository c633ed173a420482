// Writes documents and their index. A block's index is made afresh from its passages whenever one of its documents
// changes, and stored with that change, so a search never sees the two disagree. Only one process may write.
import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { termsOf } from "../../lib/text/search.ts";
import { inGroupsOf, type Store } from "../../store/store.ts";
import { Inverter, type Layout } from "./bm25.ts";
import type { Passage } from "./passages.ts";
import type { Document } from "./reading.ts";

/** What is stored of a file. */
export interface Known {
  id: number;
  collection: string;
  path: string;
  stamp: string;
  digest: string;
  block: number | null;
}

/** A file is new, has changed, or is gone. */
export type Change = { old?: Known; now: Document } | { old: Known; now?: undefined };

/** In passages. A larger block takes longer to make again, and smaller ones give a search more rows to read. */
export const BLOCK_SIZE = 1000;
const BETWEEN_PAUSES = 50;

/** A document that changes stays in its block. New ones fill the emptiest, and then blocks of their own. */
export async function applyChanges(store: Store, changes: Change[], signal: AbortSignal): Promise<void> {
  for (const [collection, ofOne] of Map.groupBy(changes, ({ old, now }) => (now ?? old).collection)) {
    const byBlock = Map.groupBy(ofOne, ({ old }) => old?.block ?? undefined);
    const fresh = byBlock.get(undefined) ?? [];
    for (const [block, some] of byBlock) if (block) await rewrite(store, collection, block, some, signal);
    if (fresh.length === 0) continue;
    const size = fresh.reduce((sum, { now }) => sum + (now?.passages.length ?? 0), 0);
    const blocks = store.db.selectFrom("blocks").select("id").where("collection", "=", collection);
    const roomy = await blocks
      .where("size", "<=", BLOCK_SIZE - size)
      .orderBy("size")
      .limit(1)
      .executeTakeFirst();
    await rewrite(store, collection, size > 0 ? roomy?.id : undefined, fresh, signal);
  }
}

async function rewrite(
  store: Store,
  collection: string,
  existing: number | undefined,
  changes: Change[],
  signal: AbortSignal,
): Promise<void> {
  const gone = new Set(changes.flatMap(({ old }) => old?.id ?? []));
  const added = changes.flatMap(({ now }) => now ?? []);
  const stored = await store.db
    .selectFrom("documents")
    .innerJoin("passages", "passages.document", "documents.id")
    .select(["id", "path", "place", "text"])
    .where("block", "=", existing ?? 0)
    .orderBy("id")
    .orderBy("position")
    .execute();

  const inverter = new Inverter();
  let size = 0;
  const lengthsOf = async (path: string, passages: Omit<Passage, "start">[]): Promise<number[]> => {
    const lengths = [];
    for (const { place, text } of passages) {
      // The file's name counts once for the document. A page's number is no word of the text.
      const name = lengths.length === 0 ? path.replace(/\.\w+$/, "") : "";
      const terms = termsOf(`${name} ${place.replace(/^page \d+/, "")} ${text.replace(/^\[Page \d+\]$/gm, "")}`);
      inverter.add(terms);
      lengths.push(terms.length);
      if (++size % BETWEEN_PAUSES === 0) await setImmediate(undefined, { signal });
    }
    return lengths;
  };
  const kept: Layout = [];
  for (const [id, passages] of Map.groupBy(stored, (passage) => passage.id)) {
    if (!gone.has(id)) kept.push([id, ...(await lengthsOf(passages[0]?.path ?? "", passages))]);
  }
  const lengths = new Map<Document, number[]>();
  for (const document of added) lengths.set(document, await lengthsOf(document.path, document.passages));
  const postings = JSON.stringify([...inverter.postings].sort(([a], [b]) => (a < b ? -1 : 1)));

  await store.transaction(async () => {
    const { db } = store;
    const vectors = await remove(store, [...gone]);
    const empty = { collection, size, version: 0, layout: "[]" };
    const block =
      existing ??
      (size > 0 ? (await db.insertInto("blocks").values(empty).returning("id").execute())[0]?.id : undefined);
    const ids = await insert(store, added, block, vectors);
    if (!block) return;
    await db.deleteFrom("postings").where("block", "=", block).execute();
    if (size === 0) return void (await db.deleteFrom("blocks").where("id", "=", block).execute());
    const fresh = added.flatMap(
      (each): Layout => (each.problem ? [] : [[ids.get(each.path) ?? 0, ...(lengths.get(each) ?? [])]]),
    );
    const row = { size, layout: JSON.stringify([...kept, ...fresh]), version: sql<number>`version + 1` };
    await db.updateTable("blocks").set(row).where("id", "=", block).execute();
    const pairs =
      store.dialect === "sqlite" ? sql`json_each(${postings})` : sql`json_array_elements(${postings}::json)`;
    await sql`insert into postings select ${sql.lit(block)}, value ->> 0, value ->> 1 from ${pairs}`.execute(db);
  });
}

/** Returns the passages' vectors by their texts, so that those which an edit has left alone are not paid for again. */
async function remove({ db }: Store, documents: number[]): Promise<Map<string, string | null>> {
  const vectors = new Map<string, string | null>();
  for (const ids of inGroupsOf(500, documents)) {
    const rows = await db
      .deleteFrom("passages")
      .where("document", "in", ids)
      .returning(["place", "text", "vector"])
      .execute();
    for (const { place, text, vector } of rows) vectors.set(place + text, vector);
    await db.deleteFrom("documents").where("id", "in", ids).execute();
  }
  return vectors;
}

/** Returns the documents' ids by their paths. */
async function insert(
  { db }: Store,
  documents: Document[],
  block: number | undefined,
  vectors: Map<string, string | null>,
): Promise<Map<string, number>> {
  const ids = new Map<string, number>();
  const rows = documents.map(({ collection, path, stamp, digest, problem = null }) => {
    return { collection, path, stamp, digest, problem, block: problem ? null : block };
  });
  for (const some of inGroupsOf(25, rows)) {
    for (const { id, path } of await db.insertInto("documents").values(some).returning(["id", "path"]).execute())
      ids.set(path, id);
  }
  const passages = documents.flatMap(({ path, passages }) =>
    passages.map((passage, position) => {
      return {
        ...passage,
        document: ids.get(path) ?? 0,
        position,
        vector: vectors.get(passage.place + passage.text) ?? null,
      };
    }),
  );
  for (const some of inGroupsOf(25, passages)) await db.insertInto("passages").values(some).execute();
  return ids;
}
