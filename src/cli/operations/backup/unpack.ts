import { createWriteStream } from "node:fs";
import { join, posix } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Header } from "tar-stream";
import { SETTINGS_FILE } from "../../../config/names.ts";
import { explain, Problem } from "../../../lib/problem.ts";
import { tablesOf } from "../../../store/catalogue.ts";
import { FORMAT } from "../../../store/migrations.ts";
import { type Entry, readArchive } from "./archive.ts";
import {
  keepsAnyLink,
  MANIFEST,
  type Manifest,
  manifestSchema,
  onlyDescends,
  staysInside,
  tableEntry,
} from "./format.ts";

/** A file, folder or link of a backup. */
export interface Item extends Pick<Header, "type" | "mode" | "mtime" | "linkname"> {
  /** Where it belongs. */
  path: string;
  /** Whether it is one of the backup's folders itself. */
  isRoot: boolean;
  /** Where a file's bytes wait. */
  staged: string;
}

export interface Unpacked {
  manifest: Manifest;
  /** Where the rows wait, by the name of the table's entry. */
  tables: Map<string, string>;
  /** Parents first. */
  items: Item[];
}

const LARGEST_MANIFEST = 1_000_000;

export function damaged(file: string, cause: unknown): Problem {
  return new Problem(
    `${file} is damaged, or is not a Roundtable backup: ${explain(cause)}.`,
    "Nothing was restored. Use another backup.",
    { cause },
  );
}

/** Reads and checks a whole backup. Its files wait in `scratch` under numbers, so no name in it is a path yet. */
export function unpack(file: string, folders: Map<string, string>, scratch: string): Promise<Unpacked> {
  return stageEntries(file, folders, scratch).catch((error: NodeJS.ErrnoException) => {
    // A failed system call is this machine's fault, not the backup's.
    throw error instanceof Problem || error.syscall ? error : damaged(file, error);
  });
}

async function stageEntries(file: string, folders: Map<string, string>, scratch: string): Promise<Unpacked> {
  const entries = readArchive(file);
  const manifest = await readManifest((await entries.next()).value);
  const expected = new Set(tablesOf(manifest.format).map(({ name }) => tableEntry(name)));
  const unpacked: Unpacked = { manifest, tables: new Map(), items: [] };
  const seen = new Map<string, Header["type"]>();
  for await (const { header, body } of entries) {
    const { type, mode, mtime, linkname } = header;
    const name = header.name.replace(/\/$/, "");
    const staged = join(scratch, String(seen.size));
    if (type === "file" && expected.delete(name)) unpacked.tables.set(name, staged);
    else unpacked.items.push({ type, mode, mtime, linkname, staged, ...locate({ ...header, name }, folders, seen) });
    seen.set(name, type);
    if (type === "file") await pipeline(body, createWriteStream(staged));
  }
  if (expected.size > 0) throw new Error(`it lacks ${[...expected].join(", ")}`);
  return unpacked;
}

async function readManifest(entry: Required<Entry> | undefined): Promise<Manifest> {
  if (entry?.header.name !== MANIFEST || Number(entry.header.size) > LARGEST_MANIFEST) {
    throw new Error(`it does not begin with ${MANIFEST}`);
  }
  const written = await json(entry.body);
  // The format is read by itself, since a newer release may have changed all the rest.
  const format = manifestSchema.pick({ format: true }).safeParse(written).data?.format ?? 0;
  if (format > FORMAT) {
    throw new Problem(
      `a newer release of Roundtable made this backup (format ${format}; this release reads up to ${FORMAT}).`,
      "Nothing was restored. Upgrade Roundtable first.",
    );
  }
  const manifest = manifestSchema.safeParse(written).data;
  if (!manifest) throw new Error(`its ${MANIFEST} is not complete`);
  return manifest;
}

/** An entry's parent must be a folder that came before it, so nothing is ever written through a link. */
function locate(
  { name, type, linkname }: Header,
  folders: Map<string, string>,
  seen: Map<string, Header["type"]>,
): Pick<Item, "path" | "isRoot"> {
  const [top = "", ...below] = name.split("/");
  const root = folders.get(top);
  const isRoot = below.length === 0;
  const shown = JSON.stringify(name);
  if (!root || !onlyDescends(name)) throw new Error(`${shown} lies outside the folders that a backup holds`);
  if (seen.has(name)) throw new Error(`it holds ${shown} twice`);
  if (!["file", "directory", "symlink"].includes(type)) throw new Error(`${shown} is a ${type}`);
  if (name === SETTINGS_FILE) {
    if (type !== "file") throw new Error(`${shown} is not a file`);
  } else if ((isRoot ? type : seen.get(posix.dirname(name))) !== "directory")
    throw new Error(`${shown} is not in a folder`);
  if (type === "symlink" && !keepsAnyLink(top) && !staysInside(below.join("/"), linkname ?? "")) {
    throw new Error(`${shown} is a link that leads outside its folder`);
  }
  return { path: join(root, ...below), isRoot };
}
