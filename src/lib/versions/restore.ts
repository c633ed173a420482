import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import { type Change, isSame, type Leftovers, movesIn } from "./change.ts";
import { atRealPath, type Copies, statsOf } from "./copies.ts";

const REPOSITORY = /^.*?\/\.git(?=\/|$)/;
/** Hardly any archive or part of a file that is too large to keep is smaller. */
const SMALLEST_REMAINS = 64 * 2 ** 10;

/** Puts back what a log's work changed, except what has changed since. Running it again does nothing more. */
export function restore(copies: Copies, changes: Change[]): Leftovers {
  const changedSince = new Set<string>();
  const lost = new Set<string>();
  const due = changes.filter(({ path, before, after, interleaved }) => {
    const now = copies.entryAt(path, { keep: false });
    if (interleaved) changedSince.add(path);
    if (isSame(now, before)) return false;
    if (!isSame(now, after)) changedSince.add(path);
    else if (before?.type === "file" && !fs.existsSync(copies.pathOf(before.id))) lost.add(path);
    else return true;
    return false;
  });

  for (const [path, target] of movesIn(changes)) {
    if (lost.has(path) && due.includes(target) && linkBack(target.path, path)) lost.delete(path);
  }
  const gone = changes.filter(({ path }) => lost.has(path));
  const remains = remainsOf(gone, due);

  const spoilt = new Set([...changedSince, ...lost, ...remains].map(repositoryOf));
  const made = new Set(changes.flatMap(({ path, before }) => (before ? [] : path)));
  const isSafe = ({ path, before }: Change): boolean => {
    if (remains.has(path)) return false;
    const repository = repositoryOf(path);
    if (!repository) return true;
    // Half a repository's state is worse than either whole. And a branch made since may rest on the new objects.
    return !spoilt.has(repository) && (before !== null || made.has(repository) || !path.includes("/objects/"));
  };

  const ordered = due.filter(isSafe).sort((a, b) => a.path.length - b.path.length);
  const attempt = (change: Change, step: (change: Change, real: string) => void): void => {
    try {
      atRealPath(change.path, (real) => step(change, real));
    } catch {
      // A new folder stays if something else is in it by now.
      if (change.before !== null || change.after?.type !== "folder") lost.add(change.path);
    }
  };
  for (const change of ordered.toReversed()) if (mustGo(change)) attempt(change, remove);
  for (const change of ordered.filter(({ before }) => before !== null)) {
    makeParents(change.path);
    attempt(change, (_, real) => putBack(copies, change, real));
  }
  const named = (paths: Set<string>): string[] => [...new Set([...paths].map((path) => repositoryOf(path) ?? path))];
  return {
    changedSince: named(changedSince),
    lost: named(lost),
    remains: named(remains),
    uncertain: [],
    tooLarge: [],
    failed: [],
  };
}

/** The new name goes later, with the other new files, so that a crash in between loses nothing. */
function linkBack(from: string, to: string): boolean {
  try {
    makeParents(to);
    atRealPath(from, (source) => atRealPath(to, (target) => fs.linkSync(source, target)));
    return true;
  } catch {
    return false;
  }
}

/** After `gzip big.log`, to delete big.log.gz as a new file would destroy the only copy. */
function remainsOf(lost: Change[], due: Change[]): Set<string> {
  const ids = new Set(lost.map(({ before }) => before?.type === "file" && before.id));
  const stems = [...new Set(lost.flatMap(({ path }) => (repositoryOf(path) ? [] : basename(path).split(/\b\./, 1))))];
  const mayHoldOne = ({ path, after }: Change): boolean => {
    if (after?.type !== "file") return false;
    const isLarge = stems.length > 0 && (statsOf(path)?.size ?? 0) >= SMALLEST_REMAINS;
    return ids.has(after.id) || isLarge || stems.some((stem) => basename(path).startsWith(stem));
  };
  return new Set(due.filter(mayHoldOne).map(({ path }) => path));
}

function repositoryOf(path: string): string | undefined {
  return REPOSITORY.exec(path)?.[0];
}

/** A file is replaced in one step instead, so that a crash leaves one version or the other. */
function mustGo({ before, after }: Change): boolean {
  return Boolean(after) && (before === null || (before.type === "folder") !== (after?.type === "folder"));
}

function remove({ after }: Change, real: string): void {
  if (after?.type === "folder") fs.rmdirSync(real);
  else fs.unlinkSync(real);
}

function makeParents(path: string): void {
  const parent = dirname(path);
  if (statsOf(parent)) return;
  makeParents(parent);
  try {
    atRealPath(parent, (real) => fs.mkdirSync(real));
  } catch {
    // The step that needs the folder fails too, and is reported.
  }
}

function putBack(copies: Copies, { before }: Change, real: string): void {
  if (before?.type === "folder") {
    if (!statsOf(real)) fs.mkdirSync(real);
    const fd = fs.openSync(real, fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW);
    // Its files have yet to be put back, so it stays writable.
    fs.fchmodSync(fd, before.mode | 0o700);
    fs.closeSync(fd);
    return;
  }
  const partial = `${dirname(real)}/.undo-${crypto.randomUUID()}`;
  try {
    if (before?.type === "link") fs.symlinkSync(before.target, partial);
    if (before?.type === "file") {
      const fd = fs.openSync(partial, "wx");
      try {
        fs.writeFileSync(fd, fs.readFileSync(copies.pathOf(before.id)));
        fs.fchmodSync(fd, before.mode);
      } finally {
        fs.closeSync(fd);
      }
    }
    fs.renameSync(partial, real);
  } finally {
    fs.rmSync(partial, { force: true });
  }
}
