// The steps of a restore. None follows a link, and a crash leaves a file as it was or as it is to be.
import { hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import type { Entry } from "./change.ts";
import { atRealPath, statsOf } from "./copies.ts";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

/** Makes a file or a link under a passing name. */
export type Stage = (aside: string) => void;

/** A folder cannot take a file's place in one step, nor a file a folder's. */
export function isInTheWay(present: Entry | undefined, wanted: Entry): boolean {
  return Boolean(present && wanted) && (present?.type === "folder") !== (wanted?.type === "folder");
}

export function writing(bytes: Buffer, mode: number): Stage {
  return (aside) => {
    fs.writeFileSync(aside, bytes, { flag: "wx", mode: 0o600 });
    setMode(aside, mode);
  };
}

export function linkTo(source: string, mode: number): Stage {
  return (aside) => {
    atRealPath(source, (real) => fs.linkSync(real, aside));
    setMode(aside, mode);
  };
}

/** `commit` is called once the new file is complete, and swaps it in if it still may. */
export function place(path: string, stage: Stage, commit: (swap: () => void) => void): void {
  makeParents(path);
  atRealPath(path, (real) => {
    // The same name each time, so that the next run clears up after a crash.
    const aside = `${dirname(real)}/.undo-${hash("sha256", basename(path)).slice(0, 16)}`;
    try {
      fs.rmSync(aside, { force: true });
      stage(aside);
      commit(() => fs.renameSync(aside, real));
    } finally {
      fs.rmSync(aside, { force: true });
    }
  });
}

export function setFolder(path: string, mode: number): void {
  makeParents(path);
  atRealPath(path, (real) => {
    if (!statsOf(real)) fs.mkdirSync(real);
    setMode(real, mode, O_DIRECTORY);
  });
}

/** A folder must be empty. */
export function remove(path: string): void {
  atRealPath(path, (real) => (statsOf(real)?.isDirectory() ? fs.rmdirSync(real) : fs.unlinkSync(real)));
}

function setMode(path: string, mode: number, flags = 0): void {
  const fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | flags);
  try {
    fs.fchmodSync(fd, mode);
  } finally {
    fs.closeSync(fd);
  }
}

function makeParents(path: string): void {
  const parent = dirname(path);
  if (statsOf(parent)) return;
  makeParents(parent);
  atRealPath(parent, (real) => fs.mkdirSync(real));
}
