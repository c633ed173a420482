import { hash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type Change, type Entry, idOf, isSame, type Leftovers, movesIn, type RestoreOptions } from "./change.ts";
import { type Copies, isTooLarge, statsOf, walk } from "./copies.ts";
import { isInTheWay, linkTo, place, remove, type Stage, setFolder, writing } from "./disk.ts";

const REPOSITORY = /^.*?\/\.git(?=\/|$)/;
/** Hardly any archive or part of a file that is too large to keep is smaller. */
const SMALLEST_REMAINS = 64 * 2 ** 10;
const EMPTY = hash("sha256", "");

type Reason = keyof Leftovers;

/** Thrown by a step that must not be taken. */
class Spared extends Error {
  readonly reason: Reason;

  constructor(reason: Reason) {
    super(reason);
    this.reason = reason;
  }
}

/**
 * Takes back a log's changes. It puts back before it removes, and whatever it removes or replaces is first kept and
 * logged. So it can be cut off at any point, and then run again or reversed.
 */
export class Restore {
  readonly #copies: Copies;
  readonly #changes: Change[];
  readonly #options: RestoreOptions;
  /** What is still to be taken back, by path. */
  readonly #due = new Map<string, Change>();
  readonly #left = new Map<string, Reason>();
  readonly #moves: Map<string, Change>;
  readonly #byBefore: Map<string | undefined, Change[]>;
  readonly #byAfter: Map<string | undefined, Change[]>;
  readonly #repositories: Map<string | undefined, Change[]>;
  readonly #stems = new Set<string>();
  /** What earlier runs set out to leave at each path. */
  readonly #logged: Map<string, Entry | undefined>;

  constructor(copies: Copies, changes: Change[], options: RestoreOptions) {
    this.#copies = copies;
    this.#changes = changes;
    this.#options = options;
    this.#logged = new Map(copies.changesOf(options.into).map(({ path, after }) => [path, after]));
    this.#moves = movesIn(changes);
    this.#byBefore = Map.groupBy(changes, ({ before }) => idOf(before));
    this.#byAfter = Map.groupBy(changes, ({ after }) => idOf(after));
    this.#repositories = Map.groupBy(changes, ({ path }) => repositoryOf(path));
  }

  run(): Leftovers {
    this.#plan();
    const shallowFirst = [...this.#due.values()].sort((a, b) => a.path.length - b.path.length);
    // Folders, then what is missing, then what replaces something.
    const rank = ({ before, after }: Change): number => (before?.type === "folder" ? 0 : after === null ? 1 : 2);
    const returning = shallowFirst.filter(({ before }) => before !== null).sort((a, b) => rank(a) - rank(b));
    for (const change of returning) this.#bringBack(change);
    const hasFailed = this.#left.values().some((reason) => reason === "failed");
    for (const change of shallowFirst.toReversed()) {
      // Any new file may hold what could not be put back.
      if (hasFailed && this.#due.has(change.path)) this.#leave(change, "failed");
      this.#attempt(change);
    }
    const named = (wanted: Reason): string[] => {
      const paths = [...this.#left].flatMap(([path, why]) => (why === wanted ? (repositoryOf(path) ?? path) : []));
      const folders = new Set(paths.map(dirname));
      return [...new Set(paths)].filter((path) => !folders.has(path));
    };
    return {
      changedSince: named("changedSince"),
      uncertain: named("uncertain"),
      lost: named("lost"),
      remains: named("remains"),
      tooLarge: named("tooLarge"),
      failed: named("failed"),
    };
  }

  #plan(): void {
    const moved = new Set(this.#moves.values());
    const made = new Set(this.#changes.flatMap(({ path, before }) => (before ? [] : path)));
    const reasons = new Map<Change, Reason>();
    for (const change of this.#changes) {
      const { path, before, after, uncertain } = change;
      const now = this.#copies.entryAt(path, { keep: false });
      if (isSame(now, before)) continue;
      // A run may have been cut off between removing a folder and putting a file in its place, or the reverse.
      const isCleared = now === null && isInTheWay(after, before);
      const repository = repositoryOf(path);
      if (!isSame(now, after) && !isCleared) reasons.set(change, "changedSince");
      else if (uncertain && !this.#options.uncertain) reasons.set(change, "uncertain");
      else if (this.#lacksCopy(change) && !this.#moves.has(path)) reasons.set(change, "lost");
      else if (isTooLarge(now) && !moved.has(change)) reasons.set(change, "tooLarge");
      // A branch made since may rest on the new objects.
      else if (before || !repository || made.has(repository) || !path.includes("/objects/")) {
        this.#due.set(path, { ...change, after: now });
      }
    }
    for (const [change, reason] of reasons) this.#leave(change, reason);
    for (const { path, displaced } of this.#changes) {
      if (!displaced) continue;
      if (!this.#left.has(path)) this.#left.set(path, "changedSince");
      for (const entry of displaced) this.#spareHolders(path, entry);
      this.#spareRepository(path);
    }
  }

  #lacksCopy({ before }: Change): boolean {
    return before?.type === "file" && !this.#copies.has(before.id);
  }

  /** Without a reason, the path is named through its repository. */
  #leave({ path, before }: Change, reason?: Reason): void {
    this.#due.delete(path);
    if (reason) this.#left.set(path, reason);
    this.#spareHolders(path, before);
    this.#spareRepository(path);
  }

  /** What is not put back may live on under another name, or in an archive. That then stays in the workspace. */
  #spareHolders(path: string, entry: Entry): void {
    const id = idOf(entry);
    if (!id || id === EMPTY) return;
    const holders = this.#byAfter.get(id) ?? [];
    this.#byAfter.delete(id);
    const stem = basename(path).split(/\b\./, 1)[0] ?? "";
    if (!this.#copies.has(id) && !repositoryOf(path) && !this.#stems.has(stem)) {
      this.#stems.add(stem);
      for (const change of this.#due.values()) {
        if (change.after?.type !== "file") continue;
        const isLarge = this.#stems.size === 1 && (statsOf(change.path)?.size ?? 0) >= SMALLEST_REMAINS;
        if (isLarge || basename(change.path).startsWith(stem)) holders.push(change);
      }
    }
    for (const holder of holders) if (this.#due.has(holder.path)) this.#leave(holder, "remains");
  }

  /** Half a repository's state is worse than either whole. */
  #spareRepository(path: string): void {
    const repository = repositoryOf(path);
    const changes = (repository && this.#repositories.get(repository)) || [];
    this.#repositories.delete(repository);
    for (const change of changes) if (this.#due.has(change.path)) this.#leave(change);
  }

  /** Of moves in a chain, as when logs rotate, a file must have its old name again before another takes its new one. */
  #bringBack(change: Change, waiting = new Set<Change>()): void {
    const id = idOf(change.after);
    const first = id && this.#byBefore.get(id)?.[0];
    if (first && this.#moves.has(first.path) && !waiting.has(first)) this.#bringBack(first, waiting.add(first));
    this.#attempt(change);
  }

  #attempt({ path }: Change): void {
    const change = this.#due.get(path);
    if (!change) return;
    this.#due.delete(path);
    try {
      this.#takeBack(change);
    } catch (error) {
      const { code = "" } = error as NodeJS.ErrnoException;
      // A new folder stays if something else is in it by now.
      if (code === "ENOTEMPTY" && change.before === null) return;
      const isBlocked = ["ENOTEMPTY", "ENOTDIR", "EISDIR", "EEXIST", "ELOOP"].includes(code);
      this.#leave(change, error instanceof Spared ? error.reason : isBlocked ? "changedSince" : "failed");
    }
  }

  #takeBack(change: Change): void {
    const { path, before, after = null } = change;
    const replace = (entry: Entry, put: () => void): void => {
      const mustClear = isInTheWay(after, entry);
      if (mustClear) this.#empty(path);
      this.#keepAndLog(path, after, entry);
      if (mustClear) remove(path);
      put();
    };
    if (before === null) replace(null, () => remove(path));
    else if (before.type === "folder") {
      // Its files have yet to be put back, so it stays writable.
      const mode = before.mode | 0o700;
      replace({ ...before, mode }, () => setFolder(path, mode));
    } else {
      const stage: Stage =
        before.type === "link" ? (aside) => symlinkSync(before.target, aside) : this.#stageOf(path, before);
      place(path, stage, (swap) => replace(before, swap));
    }
  }

  #stageOf(path: string, { id, mode }: { id: string; mode: number }): Stage {
    const bytes = this.#copies.read(id);
    if (bytes) return writing(bytes, mode);
    const source = this.#moves.get(path)?.path;
    const isThere = source && !this.#left.has(source) && idOf(this.#copies.entryAt(source, { keep: false })) === id;
    if (!isThere) throw new Spared("lost");
    // The new name goes later, like any new file.
    return linkTo(source, mode);
  }

  /** Takes back all that is in a folder, or nothing if some of it has to stay. */
  #empty(folder: string): void {
    const inside: string[] = [];
    if (statsOf(folder)?.isDirectory()) walk(folder, (path) => inside.push(path));
    const changes = inside.flatMap((path) => this.#due.get(path) ?? []);
    if (changes.length < inside.length) throw new Spared("changedSince");
    for (const change of changes.toReversed()) this.#attempt(change);
    if (inside.some((path) => this.#left.get(path) === "failed")) throw new Spared("failed");
  }

  /** The outcome is logged ahead of the step, since a reversal passes over a path that is still as it was. */
  #keepAndLog(path: string, expected: Entry, after: Entry): void {
    const before = this.#copies.entryAt(path, { keep: "past the limit" });
    if (idOf(before) ? idOf(before) !== idOf(expected) : !isSame(before, expected)) throw new Spared("changedSince");
    if (before?.type === "file" && !before.kept && !this.#isBackElsewhere(path, before.id)) {
      throw new Spared(isTooLarge(before) ? "tooLarge" : "failed");
    }
    // A path that an earlier run had cleared has its note, which names what was there.
    const isNoted = before === null && isSame(this.#logged.get(path), after);
    if (!isNoted) this.#copies.append(this.#options.into, [{ path, before, after }]);
  }

  /** Whether a file that was moved has its old name again. */
  #isBackElsewhere(path: string, id: string): boolean {
    const inode = statsOf(path)?.ino;
    return (this.#byBefore.get(id) ?? []).some((old) => old.path !== path && statsOf(old.path)?.ino === inode);
  }
}

function repositoryOf(path: string): string | undefined {
  return REPOSITORY.exec(path)?.[0];
}
