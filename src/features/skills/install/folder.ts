// Picks the one skill out of a zip or a repository.
import { posix } from "node:path";
import { cut } from "../../../lib/text/words.ts";

export interface Entry {
  path: string;
  size: number;
  kind: "file" | "program" | "link" | "submodule";
}

/** A zip, or one commit of a repository. */
export interface Source {
  entries: Entry[];
  /** In the same order. */
  read(entries: Entry[]): Promise<Uint8Array[]>;
  /** The folder that its link points at. */
  within?: string;
}

export interface SkillFile {
  /** Within the skill's folder. */
  path: string;
  bytes: Uint8Array;
  isProgram: boolean;
}

export const MOST_DOWNLOADED_MB = 100;
const MOST_FILES = 500;
const MOST_MEGABYTES = 20;
const MOST_NAMED = 30;
const LITTER = /(^|\/)(__MACOSX|\.git|\.DS_Store)(\/|$)/i;

/** `chosen` is a folder that the person has named. Throws, with the cause, unless there is one whole skill to take. */
export async function skillIn(
  source: Source,
  chosen = "",
): Promise<{ folder: string; files: SkillFile[]; litter: number }> {
  const shown = (path: string): string => JSON.stringify(cut(path, 100));
  const stray = source.entries.find(({ path }) => /(^|\/)\.{0,2}(\/|$)|^[a-z]:/i.test(path));
  if (stray) throw new Error(`${shown(stray.path)} leads out of its folder.`);
  const folder = folderIn(source, chosen.replace(/^\/+|\/+$/g, ""));
  const inside = source.entries.filter(({ path }) => path.startsWith(folder));
  const entries = inside.filter(({ path }) => !LITTER.test(path));
  const odd = entries.find(({ kind }) => kind === "link" || kind === "submodule");
  if (odd)
    throw new Error(`${shown(odd.path)} is a ${odd.kind}, and a skill may have only files. Put a copy in its place.`);
  const unreadable = entries.find(({ path }) => /[\p{C}\\\ufffd]/u.test(path));
  if (unreadable) throw new Error(`${shown(unreadable.path)} has a character that cannot be shown. Rename it.`);
  const names = new Set<string>();
  const twice = entries.find(({ path }) => names.size === names.add(path.normalize().toLowerCase()).size);
  if (twice) throw new Error(`It holds ${shown(twice.path)} twice. Remove one.`);
  const megabytes = Math.ceil(entries.reduce((sum, { size }) => sum + size, 0) / 2 ** 20);
  if (entries.length > MOST_FILES || megabytes > MOST_MEGABYTES)
    throw new Error(
      `The skill has ${entries.length} files and ${megabytes} MB. The limits are ${MOST_FILES} files and ${MOST_MEGABYTES} MB.`,
    );
  const contents = await source.read(entries);
  const files = entries.map(({ path, kind }, index) => ({
    path: path.slice(folder.length),
    bytes: contents[index] as Uint8Array,
    isProgram: kind === "program",
  }));
  return { folder, files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), litter: inside.length - entries.length };
}

/** With its final slash, or empty for the top. A SKILL.md inside another skill is one of that skill's files. */
function folderIn({ entries, within = "" }: Source, chosen: string): string {
  const all = entries
    .filter(({ path }) => posix.basename(path) === "SKILL.md" && !LITTER.test(path))
    .map(({ path }) => path.slice(0, -"SKILL.md".length));
  const under = all.filter((folder) => folder.startsWith(within && `${within}/`));
  const exact = under.filter((folder) => folder === `${chosen}/`);
  const meant = exact.length > 0 ? exact : under.filter((folder) => !chosen || folder.endsWith(`/${chosen}/`));
  const outermost = meant.filter((folder) => !meant.some((other) => other !== folder && folder.startsWith(other)));
  if (outermost.length === 1) return outermost[0] as string;
  if (all.length === 0) throw new Error("It has no SKILL.md, so it is not a skill.");
  const options = outermost.length > 0 ? outermost : all;
  const listed = options.slice(0, MOST_NAMED).map((folder) => cut(folder.slice(0, -1), 100) || "the top");
  const cause =
    outermost.length > 0 ? `It holds ${outermost.length} skills` : "That folder has no SKILL.md. There are skills in";
  const more = options.length > MOST_NAMED ? " and others" : "";
  throw new Error(`${cause}: ${listed.join(", ")}${more}. To install one, end the url in # and its folder.`);
}
