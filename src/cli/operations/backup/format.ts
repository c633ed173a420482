// A backup is a .tar.gz of roundtable.json, then store/<table>.jsonl for each table, then settings.json and the folders.
import { basename, join } from "node:path";
import { z } from "zod";
import { SETTINGS_FILE } from "../../../config/names.ts";
import type { Config } from "../../../config/schema.ts";
import { count } from "../../../lib/text/words.ts";

export const MANIFEST = "roundtable.json";

const amount = z.int().nonnegative();

export const manifestSchema = z.object({
  /** Of the store. A change to the archive's own layout raises it too, with a migration that may be empty. */
  format: z.int().positive(),
  release: z.string(),
  madeAt: z.string(),
  tables: z.record(z.string(), z.object({ rows: amount, lastId: amount })),
});

export type Manifest = z.output<typeof manifestSchema>;

export function describeContents({ tables }: Manifest): string {
  const amounts = [count(tables.agents?.rows ?? 0, "agent"), count(tables.turns?.rows ?? 0, "turn")];
  return `${amounts.join(" and ")}, with the skills, knowledge, attachments and workspace`;
}

export function tableEntry(table: string): string {
  return `store/${table}.jsonl`;
}

/** Where each folder of a backup belongs, and its one loose file. The logins and the secrets are not among them. */
export function foldersOf({ dataDir, workDir }: Config): Map<string, string> {
  return new Map([
    [SETTINGS_FILE, join(dataDir, SETTINGS_FILE)],
    ["skills", join(dataDir, "skills")],
    ["knowledge", join(dataDir, "knowledge")],
    ["attachments", join(dataDir, "attachments")],
    ["workspaces", join(dataDir, "workspaces")],
    ["work", workDir],
    // After the checkouts, so that it has all that they borrow.
    ["repositories", join(dataDir, "repositories")],
  ]);
}

/** Links in checkouts may be under version control, so they are kept as they are written, wherever they lead. */
export function keepsAnyLink(folder: string): boolean {
  return folder === "workspaces";
}

/** Whether a path only ever goes down, by one name at each `/`. */
export function onlyDescends(path: string): boolean {
  return path.split("/").every((name) => !/^\.{0,2}$|\0/.test(name) && basename(name) === name);
}

/**
 * Whether a link, at `path` within a folder, stays in that folder. It may go up only before it goes down: after a
 * step through another link, `..` would lead somewhere other than it seems to.
 */
export function staysInside(path: string, target: string): boolean {
  if (target === ".") return true;
  const steps = target.split("/");
  const down = steps.findIndex((step) => step !== "..");
  const ups = down < 0 ? steps.length : down;
  return ups < path.split("/").length && (down < 0 || onlyDescends(steps.slice(down).join("/")));
}
