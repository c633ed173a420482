import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import { reaches, type Speaker, type Tier } from "../../lib/access.ts";
import { unlessThrown } from "../../lib/problem.ts";
import { cut, nearest } from "../../lib/text/words.ts";

export interface Collection {
  name: string;
  /** The lowest that finds it. */
  tier: Tier;
  /** Its own, in `<dataDir>/knowledge`. It need not exist. */
  folder: string;
  /** Further files and folders, which the bot only reads. */
  paths: string[];
}

/** The folder, in any collection, whose files are untrusted text. A place survives backups and renaming, as no mark would. */
export const FROM_THE_WEB = "from-the-web";

export function isFromTheWeb(path: string): boolean {
  return path.split("/").includes(FROM_THE_WEB);
}

export function knowledgeDir({ dataDir }: Config): string {
  return join(dataDir, "knowledge");
}

/** Read afresh each time, so that a folder can be dropped in while the bot runs. */
export function collectionsOf(config: Config): Collection[] {
  const dir = knowledgeDir(config);
  const isFolder = (name: string): boolean => unlessThrown(() => statSync(join(dir, name)).isDirectory()) ?? false;
  const folders = (unlessThrown(() => readdirSync(dir)) ?? []).filter(
    (name) => !name.startsWith(".") && isFolder(name),
  );
  // An entry that differs from its folder only in case must not leave that folder open to members.
  const entries = Object.keys(config.knowledge).filter((name) => !folders.some((folder) => isSame(folder, name)));
  return [...folders, ...entries].sort().map((name) => collectionNamed(config, name));
}

/** As it is, or as it would be once it had a file. */
export function collectionNamed(config: Config, name: string): Collection {
  const entry = Object.entries(config.knowledge).find(([key]) => isSame(key, name))?.[1];
  return { name, tier: "member", paths: [], ...entry, folder: join(knowledgeDir(config), name) };
}

export function collectionsFor(config: Config, { tier }: Speaker): Collection[] {
  return collectionsOf(config).filter((collection) => reaches(tier, collection.tier));
}

/** The error names only those that are given. */
export function pick(collections: Collection[], written: string): Collection {
  const found =
    collections.find(({ name }) => name === written) ?? collections.find(({ name }) => isSame(name, written));
  if (found) return found;
  const names = nearest(
    written,
    collections.map(({ name }) => name),
  );
  throw new Error(
    `There is no collection "${cut(written, 100)}". Collections: ${names.slice(0, 30).join(", ") || "none"}.`,
  );
}

export function isSame(name: string, other: string): boolean {
  return name.trim().normalize().toLowerCase() === other.trim().normalize().toLowerCase();
}
