// Which files a collection has now. Folders are listed again and again, since no watcher works on every kind of disk.
import { existsSync, lstat, type Stats } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { basename } from "node:path";
import { hiddenPaths } from "../../config/hidden.ts";
import type { Config } from "../../config/schema.ts";
import { reaches } from "../../lib/access.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { type Collection, collectionsOf, knowledgeDir } from "./collections.ts";

export interface File {
  collection: string;
  /** Within the collection, with forward slashes. */
  path: string;
  location: string;
  /** It differs once the file has changed. */
  stamp: string;
  size: number;
  changedAt: number;
  /** Why it is not even opened. It completes "It was not read, because". */
  problem?: string;
}

/** Hidden files, what editors and downloads leave beside a file, and what package managers put in a folder. */
const LITTER =
  /^(\.|~\$|(thumbs\.db|desktop\.ini|node_modules|__macosx)$)|(~|\.(tmp|swp|part|crdownload|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}))$/i;

export async function filesOf(config: Config, { name: collection, tier, folder, paths }: Collection): Promise<File[]> {
  const files: File[] = [];
  const hidden = await Promise.all(hiddenPaths(config).map(realLocation));
  const open = await Promise.all([knowledgeDir(config), config.workDir].map(realLocation));
  // A collection's folder may lie inside that of one which more people can search.
  const closed = collectionsOf(config).flatMap((other) =>
    reaches(tier, other.tier) ? [] : [other.folder, ...other.paths],
  );
  const skipped = [...hidden, ...(await Promise.all(closed.map(realLocation)))];
  const refuse = (path: string, location: string, problem: string): void =>
    void files.push({ collection, path, location, problem, stamp: problem, size: 0, changedAt: 0 });

  async function walk(path: string, location: string): Promise<void> {
    const names = await readdir(location).catch((error: Error) => refuse(path || ".", location, whyNot(error)));
    const entries = (names ?? []).flatMap((name) =>
      LITTER.test(name) ? [] : { path: path ? `${path}/${name}` : name, location: `${location}/${name}` },
    );
    await visit(entries.filter((entry) => !skipped.includes(entry.location)));
  }

  async function visit(entries: { path: string; location: string }[]): Promise<void> {
    const found = await statsOf(entries.map(({ location }) => location));
    for (const [index, { path, location }] of entries.entries()) {
      const stats = found[index];
      if (!stats || stats instanceof Error) {
        // Node reads such a name with a replacement character, and then finds nothing by it.
        if (path.includes("\uFFFD")) refuse(path, location, "its name is not UTF-8; rename it");
        else if (stats && stats.code !== "ENOENT") refuse(path, location, whyNot(stats));
      } else if (stats.isDirectory()) await walk(path, location);
      // An agent could make a link to any file of the machine, in a folder that it may write.
      else if (!stats.isFile()) refuse(path, location, "it is a link or a device; list what it leads to under paths");
      else {
        const { size, mtimeMs, ctimeMs } = stats;
        files.push({ collection, path, location, size, changedAt: ctimeMs, stamp: `${size}/${mtimeMs}/${ctimeMs}` });
      }
    }
  }

  async function visitRoot(path: string, written: string): Promise<void> {
    const location = await realpath(written).catch((error: Error) => refuse(path, written, whyNot(error)));
    if (!location) return;
    const isInside = (roots: string[]): boolean => roots.some((root) => isWithin(root, location));
    // In the workspace, an agent may have put a link in the place of what the config names.
    const hasEscaped = isWithin(config.workDir, written) && !isInside(open.slice(1));
    if (!hasEscaped && (!isInside(hidden) || isInside(open))) await visit([{ path, location }]);
    else refuse(path || ".", written, "it leads to files that agents must not read");
  }

  if (existsSync(folder)) await visitRoot("", folder);
  const taken = new Set(files.map(({ path }) => path.replace(/\/.*/s, "")));
  for (const written of paths) {
    let path = basename(written);
    for (let number = 2; taken.has(path); number++) path = `${number}-${basename(written)}`;
    taken.add(path);
    await visitRoot(path, written);
  }
  return files;
}

/** With promises, ten thousand of these would take several times the work. */
function statsOf(locations: string[]): Promise<(Stats | NodeJS.ErrnoException)[]> {
  const { promise, resolve } = Promise.withResolvers<(Stats | NodeJS.ErrnoException)[]>();
  const found: (Stats | NodeJS.ErrnoException)[] = [];
  let left = locations.length;
  for (const [index, location] of locations.entries()) {
    lstat(location, (error, stats) => {
      found[index] = error ?? stats;
      if (--left === 0) resolve(found);
    });
  }
  return left === 0 ? Promise.resolve([]) : promise;
}

export function whyNot({ code, message }: NodeJS.ErrnoException): string {
  if (code === "ENOENT") return "it does not exist; check its path";
  return code === "EACCES" ? "the bot's user may not open it; change its permissions" : message;
}
