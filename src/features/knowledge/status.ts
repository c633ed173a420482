// How far each collection has been read, for doctor, the console and /roundtable knowledge.
import { sql } from "kysely";
import type { Config } from "../../config/schema.ts";
import { count } from "../../lib/text/words.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import type { Collection } from "./collections.ts";

export interface Status {
  summary: string;
  /** A sentence for each file that was not read. */
  problems: string[];
}

/** How many files each collection has waiting, if it has any. */
export function leftToRead(store: Store): Setting<[collection: string, files: number][]> {
  return new Setting(store, "knowledge.left");
}

export async function statusOf(config: Config, store: Store, { name, tier }: Collection): Promise<Status> {
  const documents = store.db.selectFrom("documents").where("collection", "=", name);
  const rows = await documents.select(["path", "problem"]).orderBy("path").execute();
  const problems = rows.flatMap(({ path, problem }) => (problem ? notRead(`${name}/${path}`, problem) : []));
  const left = new Map(await leftToRead(store).get()).get(name);
  const unembedded = config.embeddings.model
    ? await documents
        .innerJoin("passages", "passages.document", "documents.id")
        .where("vector", "is", null)
        .select(sql<number>`count(*)`.as("passages"))
        .executeTakeFirst()
    : undefined;
  const parts = [
    `${count(rows.length - problems.length, "document")} for the ${tier} tier`,
    left && `${count(left, "file")} still to read`,
    unembedded?.passages && `${count(unembedded.passages, "passage")} still to embed`,
    problems.length > 0 && `${count(problems.length, "file")} not read`,
  ];
  return { summary: parts.filter(Boolean).join(", "), problems };
}

export function notRead(source: string, problem: string): string {
  return `${source} was not read, because ${problem}.`;
}
