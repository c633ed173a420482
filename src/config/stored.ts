// The two files in dataDir that chat writes.
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../lib/files/write-whole.ts";
import { explain, Problem } from "../lib/problem.ts";
import { SECRETS_FILE, SETTINGS_FILE } from "./names.ts";
import { isTree, type Tree } from "./tree.ts";

export interface Stored {
  settings: Tree;
  /** By name. No backup holds them. */
  secrets: Record<string, string>;
}

const FILES = { settings: SETTINGS_FILE, secrets: SECRETS_FILE };
/** One piece of JSON: a text, with its colon if it is a key; a number or a word; or a mark. */
const TOKEN = /"(?:[^"\\\n]|\\.)*"(?:\s*:)?|[\w.+-]+|\S/g;
const VALID_JSON =
  'Write JSON: keys and texts in straight "double quotes", no comments, and no comma after the last item.';

export function readStored(dataDir: string): Stored {
  return { settings: readTree(join(dataDir, SETTINGS_FILE)), secrets: readSecrets(dataDir) };
}

export function readSecrets(dataDir: string): Stored["secrets"] {
  const entries = Object.entries(readTree(join(dataDir, SECRETS_FILE)));
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

/** A kill leaves the old file or the new one. Only this user can read it. */
export function writeStored<Part extends keyof Stored>(
  dataDir: string,
  part: Part,
  value: Stored[Part],
): Promise<void> {
  return writeWhole(join(dataDir, FILES[part]), `${JSON.stringify(value, null, 2)}\n`);
}

/** No message quotes the file, which may hold a secret. */
function readTree(path: string): Tree {
  const slip = (what: string, fix: string): Problem => new Problem(`config ${path}: ${what}`, fix);
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) return {};
  if (!found.isFile()) throw slip("it is not a file.", "Move it away.");
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw slip("the file is not UTF-8 text.", "Save it again as UTF-8.");
  const text = new TextDecoder().decode(bytes);
  if (!text.trim()) throw slip("the file is empty.", "Put its settings back, or delete it to use the defaults.");
  const lineAt = (position: number): number => text.slice(0, position).split(/\r\n?|\n/).length;
  let tree: unknown;
  try {
    tree = JSON.parse(text);
  } catch {
    throw slip(`line ${lineAt(faultIn(text))} is not valid JSON.`, VALID_JSON);
  }
  if (!isTree(tree)) throw slip("it is not an object.", 'Write it like { "budget": { "dailyUsd": 10 } }.');
  const repeated = repeatedKeyIn(text);
  if (repeated) throw slip(`line ${lineAt(repeated)} repeats a key, which would hide the first.`, "Join the two.");
  return tree;
}

/** JSON.parse names no position for some faults, so this looks for the first piece that no ending could mend. */
function faultIn(text: string): number {
  const isPastMending = (start: string): boolean => {
    try {
      JSON.parse(start);
      return false;
    } catch (error) {
      const position = /at position (\d+)/.exec(explain(error))?.[1];
      return position ? Number(position) < start.length : !explain(error).includes("end of JSON");
    }
  };
  return (
    text.matchAll(TOKEN).find(({ 0: token, index }) => isPastMending(text.slice(0, index + token.length)))?.index ??
    text.trimEnd().length
  );
}

function repeatedKeyIn(json: string): number | undefined {
  const open: Set<string>[] = [];
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (token.endsWith(":")) {
      const key: string = JSON.parse(token.slice(0, -1));
      if (open.at(-1)?.has(key)) return index;
      open.at(-1)?.add(key);
    }
  }
  return undefined;
}
