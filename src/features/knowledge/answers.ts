// What knowledge_search and knowledge_read give a model.
import type { Core } from "../../core/core.ts";
import { defuse, tag } from "../../core/inbox/envelope.ts";
import type { Call } from "../../core/tool.ts";
import { billingOf } from "../../core/turn/billing.ts";
import { excerpt } from "../../lib/text/search.ts";
import { count, cut, takeWithin, untorn } from "../../lib/text/words.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import type { Store } from "../../store/store.ts";
import { collectionsFor, isFromTheWeb, pick } from "./collections.ts";
import type { Meaning } from "./meaning.ts";
import { LONGEST_PASSAGE } from "./passages.ts";
import { type Hit, searchKnowledge } from "./search.ts";
import { leftToRead, notRead } from "./status.ts";

/** The best hits come whole. Of the rest, this much shows whether to read on. */
const WHOLE_HITS = 4;
const EXCERPT = 300;
const PORTION = 8000;
/** For the tag and the lines around a text. */
const KEPT_FREE = 700;

export async function search(
  { config, store, secrets }: Core<"models">,
  meaning: Meaning | undefined,
  { query, collection }: { query: string; collection?: string },
  { person, turn, agent, signal, room }: Call,
): Promise<ToolOutcome> {
  const open = collectionsFor(config, person);
  const collections = (collection ? [pick(open, collection)] : open).map(({ name }) => name);
  const vector = await meaning?.vectorOf(secrets.redact(query), billingOf(turn, "embedding", agent), signal);
  const { hits, terms } = await searchKnowledge(store, {
    query,
    collections,
    near: meaning && vector && { meaning, vector },
  });
  const left = (await leftToRead(store).get())?.filter(([name]) => collections.includes(name)) ?? [];
  const notes = [
    hits.length === 0 && "Nothing matches. Try other words, in the documents' language.",
    ...left.map(
      ([name, files]) => `${name} has ${count(files, "file")} still to be read, which this search does not cover.`,
    ),
    meaning && !vector && "Only keywords were searched, since embeddings are not available now.",
  ].filter(Boolean);

  const whole = Math.min(WHOLE_HITS, Math.floor(room / (2 * LONGEST_PASSAGE)));
  const passages = hits.map((hit, rank) => ({
    hit,
    text: cited(hit, rank < whole ? hit.text.trim() : excerpt(hit.text, terms, EXCERPT)),
  }));
  const shown = takeWithin(
    passages,
    Math.max(room - KEPT_FREE, (passages[0]?.text.length ?? 0) + 1),
    ({ text }) => text.length + 1,
  );
  if (shown.some(({ hit }) => isFromTheWeb(hit.path))) turn.distrust();
  return {
    text: [...notes.map((note) => defuse(String(note))), ...shown.map(({ text }) => text)].join("\n"),
    enveloped: true,
  };
}

export async function read(
  { config, store }: Core<"models">,
  { source, offset = 0 }: { source: string; offset?: number },
  { person, turn, room }: Call,
): Promise<ToolOutcome> {
  const names = collectionsFor(config, person).map(({ name }) => name);
  return store.snapshot(async () => {
    const { id, collection, path, problem } = await documentAt(store, names, source);
    if (problem) throw new Error(notRead(`${collection}/${path}`, problem));
    const passages = store.db.selectFrom("passages").select(["start", "place", "text"]).where("document", "=", id);
    const last = await passages.orderBy("position", "desc").limit(1).executeTakeFirstOrThrow();
    const length = last.start + last.text.length;
    if (offset >= length) throw new Error(`offset ${offset} is past the end: the document has ${length} characters.`);
    const size = Math.max(EXCERPT, Math.min(PORTION, room - KEPT_FREE));
    const around = await passages
      .where("start", ">", offset - LONGEST_PASSAGE)
      .where("start", "<", offset + size)
      .orderBy("position")
      .execute();
    const covering = around.filter(({ start, text }) => start + text.length > offset);
    const [first = last] = covering;
    const from = offset - first.start;
    const portion = untorn(
      covering
        .map(({ text }) => text)
        .join("")
        .slice(from, from + size),
    );
    const end = offset + portion.length;
    const more = end < length ? `\n[Cut at character ${end} of ${length}. Read on with offset ${end}.]` : "";
    if (isFromTheWeb(path)) turn.distrust();
    return {
      text: cited({ ...first, collection, path, start: offset }, portion.toWellFormed() + more),
      enveloped: true,
    };
  });
}

/** The source stands in the text, since an attribute could not hold every file's name exactly. */
function cited({ collection, path, place, start }: Omit<Hit, "text">, text: string): string {
  const about = [`source ${JSON.stringify(`${collection}/${path}`)}`, place, start > 0 && `offset ${start}`];
  return tag(
    "passage",
    { untrusted: isFromTheWeb(path) ? "true" : undefined },
    `${about.filter(Boolean).join(", ")}\n${text}`,
  );
}

/** A source may be given whole, or by as much of its end as tells it from the others. */
async function documentAt(
  { db }: Store,
  collections: string[],
  written: string,
): Promise<{ id: number; collection: string; path: string; problem: string | null }> {
  const source = written
    .trim()
    .replace(/^"(.*)"$/s, "$1")
    .replaceAll("\0", "")
    .normalize();
  const ending = `%${source.replace(/.*\//s, "").replace(/[\\%_]|\P{ASCII}/gu, "%")}`;
  const select = db.selectFrom("documents").select(["id", "collection", "path", "problem"]);
  const rows = await select
    .where("collection", "in", ["", ...collections])
    .where("path", "like", ending)
    .execute();
  const named = rows.map((row) => ({ ...row, source: `${row.collection}/${row.path}`.normalize() }));
  const exact = named.filter((row) => row.source === source);
  const fitting = exact.length > 0 ? exact : named.filter((row) => row.source.endsWith(`/${source}`));
  if (fitting[0] && fitting.length === 1) return fitting[0];
  const near = (fitting.length > 0 ? fitting : named).slice(0, 10).map((row) => JSON.stringify(row.source));
  const hint = near.length > 0 ? `Give one of ${near.join(", ")}.` : "Give a source as knowledge_search names it.";
  throw new Error(`${JSON.stringify(cut(source, 200))} is not one document's source. ${hint}`);
}
