import { unlessThrown } from "../problem.ts";

/** What is at a path. A file's `id` is its hash, and `kept` says that there is a copy of it. */
export type Entry =
  | null
  | { type: "folder"; mode: number }
  | { type: "link"; target: string }
  | { type: "file"; id: string; mode: number; kept: boolean };

/** A line of a log. `before` is written ahead of the change wherever that is possible. */
export interface Note {
  path: string;
  before?: Entry;
  after?: Entry;
  uncertain?: boolean;
  /** If the work is cut off here, the path's stamp starts with one of these, unless someone else has changed it. */
  left?: string[];
  /** The path's stamp, from someone who does not know how the work left it. */
  found?: string;
}

/** All that one log's work did to a path. */
export interface Change {
  path: string;
  before: Entry;
  /** Undefined if the work was cut off. */
  after?: Entry;
  /** Someone else changed it in between. `before` is what they left, and these are what the work had found earlier. */
  displaced?: Entry[];
  /** Someone else may have made it, or a part of it. */
  uncertain?: boolean;
}

export interface RestoreOptions {
  /** The log for the restore's own changes, so that restoring that log reverses it. Use the same to run it again. */
  into: string;
  /** Also takes back the changes whose author is uncertain. */
  uncertain?: boolean;
}

/** What a restore left alone, by path. */
export interface Leftovers {
  changedSince: string[];
  /** Someone else may have made the change. */
  uncertain: string[];
  /** There is no copy of the earlier version. */
  lost: string[];
  /** They may hold all that is left of a file that was not put back, as its new name or its archive does. */
  remains: string[];
  /** No version of what is there now can be kept, because it is too large. */
  tooLarge: string[];
  /** The disk is full, or refused in another way. Running the restore again tries these again. */
  failed: string[];
}

export const LARGEST_COPY = 64 * 2 ** 20;
export const ALL_COPIES = 2 * 2 ** 30;

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  const identity = (entry?: Entry): string | undefined =>
    JSON.stringify(entry?.type === "file" ? [entry.id, entry.mode] : entry);
  return identity(a) === identity(b);
}

export function idOf(entry: Entry | undefined): string | undefined {
  return entry?.type === "file" ? entry.id : undefined;
}

export function hasNoCopy(entry: Entry | undefined): boolean {
  return entry?.type === "file" && !entry.kept;
}

/** Where the files that have no copy were moved to, by their old paths. Only those that leave no doubt. */
export function movesIn(changes: Change[]): Map<string, Change> {
  const gone = changes.filter(
    ({ before, after }) => hasNoCopy(before) && after !== undefined && idOf(after) !== idOf(before),
  );
  const from = Map.groupBy(gone, ({ before }) => idOf(before));
  const to = Map.groupBy(changes, ({ after }) => idOf(after));
  const moves = new Map<string, Change>();
  for (const [id, [source, ...twins]] of from) {
    const [target, ...others] = to.get(id) ?? [];
    if (source && target && twins.length + others.length === 0) moves.set(source.path, target);
  }
  return moves;
}

/** Each note starts a line, so that one that a crash tore does not take the next with it. */
export function linesOf(notes: Note[]): string {
  return notes.map((note) => `\n${JSON.stringify(note)}`).join("");
}

export function changesIn(log: string): Change[] {
  const whole = log.split("\n").flatMap((line): Note[] => unlessThrown(() => [JSON.parse(line)]) ?? []);
  const notes = Map.groupBy(whole, ({ path }) => path);
  return [...notes.values()]
    .flatMap((own) => changeOf(own) ?? [])
    .filter(({ before, after, displaced }) => displaced || !isSame(before, after));
}

function changeOf(notes: Note[]): Change | undefined {
  let change: Change | undefined;
  let left: string[] = [];
  /** The path was not found as the work left it. Work that then goes on was not cut off, and knows better. */
  let isInDoubt = false;
  for (const note of notes) {
    const { path, before, after, found } = note;
    if (found === undefined && before === undefined) isInDoubt = false;
    else if (change && change.after === undefined) isInDoubt = !left.some((start) => found?.startsWith(start));
    if (before !== undefined) {
      if (!change || isSame(change.before, before)) change = { path, before, displaced: change?.displaced };
      else if (change.after === undefined || isSame(change.after, before)) change.uncertain ||= isInDoubt;
      else {
        const earlier = isSame(change.before, change.after) ? [] : [change.before];
        const displaced = [...(change.displaced ?? []), ...earlier];
        change = { path, before, displaced: displaced.length > 0 ? displaced : undefined };
      }
      isInDoubt = false;
    }
    left = note.left ?? [];
    if (change) change = { ...change, after, uncertain: change.uncertain || note.uncertain };
  }
  return change && isInDoubt ? { ...change, uncertain: true } : change;
}
