import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import type { Config } from "../../config/schema.ts";
import { type Check, check } from "../../lib/check.ts";
import { dismissHelpers } from "../../lib/contents/helpers.ts";
import { Problem } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { count } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { embed, embedderOf } from "../../pi/embeddings.ts";
import { FORMAT, storedFormat } from "../../store/migrations.ts";
import type { Store } from "../../store/store.ts";
import { type Collection, collectionsOf, knowledgeDir } from "./collections.ts";
import { filesOf } from "./files.ts";
import { readDocument } from "./reading.ts";
import { notRead } from "./status.ts";

const MOST_NAMED = 20;
/** For trying the files that the bot has not come to yet. */
const PATIENCE = 5 * SECOND;

export async function* knowledgeChecks(config: Config, secrets: Secrets, opened?: Store): AsyncGenerator<Check> {
  const store = opened && (await storedFormat(opened)) === FORMAT ? opened : undefined;
  const until = performance.now() + PATIENCE;
  for (const collection of collectionsOf(config))
    yield await checkCollection(config, collection, { secrets, store, until });
  await dismissHelpers();

  const entries = await readdir(knowledgeDir(config), { withFileTypes: true }).catch(() => []);
  const loose = entries.flatMap((entry) => (entry.isFile() && !entry.name.startsWith(".") ? entry.name : []));
  if (loose.length > 0) {
    const detail = `these are in no collection, and are not searched: ${loose.slice(0, MOST_NAMED).join(", ")}`;
    yield {
      name: "knowledge",
      ok: true,
      warns: true,
      detail,
      fix: `Move them into a folder in ${knowledgeDir(config)}.`,
    };
  }
  const embedder = embedderOf(config);
  if (!embedder) return;
  yield await check("embeddings", async () => {
    const { vectors } = await embed(embedder, ["Hello"], AbortSignal.timeout(10 * SECOND), fetch).catch(
      (cause: Error) => {
        throw new Problem(
          `${cause.message}.`,
          "Check embeddings in the config. Until then, searches use keywords alone.",
        );
      },
    );
    return `${embedder.model} at ${embedder.where}, with ${vectors[0]?.length} dimensions`;
  });
}

async function checkCollection(
  config: Config,
  collection: Collection,
  { secrets, store, until }: { secrets: Secrets; store?: Store; until: number },
): Promise<Check> {
  const { name, tier } = collection;
  const rows = store?.db.selectFrom("documents").select(["path", "stamp", "problem"]).where("collection", "=", name);
  const known = new Map((await rows?.execute())?.map((row) => [row.path, row]));
  const files = await filesOf(config, collection);
  const problems: string[] = [];
  let waiting = 0;
  for (const file of files) {
    const stored = known.get(file.path);
    const isNew = stored?.stamp !== file.stamp;
    const tried =
      isNew && (file.problem || performance.now() < until) ? await readDocument(file, { secrets }) : undefined;
    const problem = isNew ? tried?.problem : stored.problem;
    if (problem) problems.push(notRead(file.path, problem));
    else if (isNew) waiting++;
  }
  const pending = waiting > 0 ? `, of which the bot has yet to read ${waiting}` : "";
  const summary = `${count(files.length - problems.length, "document")} for the ${tier} tier${pending}`;
  if (files.length === 0 && !existsSync(collection.folder) && collection.paths.length === 0) {
    const fix = `If its folder was renamed or copied, that one is open to members: give knowledge its new name.`;
    return { name: `knowledge ${name}`, ok: true, warns: true, detail: `it has no folder and no paths.`, fix };
  }
  if (problems.length === 0) return { name: `knowledge ${name}`, ok: true, detail: summary };
  const more = problems.length > MOST_NAMED ? [`The console's library names all ${problems.length}.`] : [];
  const detail = [`${summary}.`, ...problems.slice(0, MOST_NAMED), ...more].join("\n    ");
  return { name: `knowledge ${name}`, ok: true, warns: true, detail, fix: "Replace or remove what was not read." };
}
