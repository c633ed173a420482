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
}

/** All that one log's work did to a path. */
export interface Change {
  path: string;
  before: Entry;
  /** Undefined if the work was cut off. */
  after?: Entry;
  /** Someone else changed it in between, and `before` is what they left. */
  interleaved?: boolean;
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

export function hasNoCopy(entry: Entry | undefined): boolean {
  return entry?.type === "file" && !entry.kept;
}

/** Where the files that have no copy were moved to, by their old paths. Only those that leave no doubt. */
export function movesIn(changes: Change[]): Map<string, Change> {
  const idOf = (entry?: Entry): string | undefined => (entry?.type === "file" ? entry.id : undefined);
  const gone = changes.filter(({ before, after }) => hasNoCopy(before) && after === null);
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
  const changes = new Map<string, Change>();
  for (const { path, before, after } of log.split("\n").flatMap(parsed)) {
    let change = changes.get(path);
    if (before !== undefined) {
      const follows = change && [undefined, before].some((each) => isSame(change?.after, each));
      if (!change || (!follows && !isSame(change.before, before))) {
        change = { path, before, interleaved: change && !isSame(change.before, change.after) };
      }
    }
    if (change) changes.set(path, { ...change, after });
  }
  return [...changes.values()].filter(({ before, after, interleaved }) => interleaved || !isSame(before, after));
}

function parsed(line: string): Note[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
