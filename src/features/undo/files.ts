// An undo logs its own changes to files, so a redo is the restoring of that log.
import { relative } from "node:path";
import type { Core } from "../../core/core.ts";
import { logOf } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import type { WorkFolders } from "../../core/scope/workspaces.ts";
import { realLocation } from "../../lib/paths.ts";
import type { Leftovers, RestoreOptions } from "../../lib/versions/change.ts";
import { listPaths } from "./names.ts";

export interface Restored {
  /** What was left as it is, in words. */
  left: string[];
  hasUncertain?: boolean;
  hasFailed?: boolean;
}

const FILES_NAMED = 20;
const REASONS: Record<keyof Leftovers, string> = {
  failed: "The disk is full, or refused",
  changedSince: "Changed since, so spared",
  lost: "No earlier version could be put back",
  remains: "May be all that is left of that, so spared",
  tooLarge: "Too large to keep a version of, so spared",
  uncertain: "Perhaps someone else's change, so spared",
};

/** With `uncertain`, also the changes that may be someone else's. */
export async function undoFiles(
  core: Core<"chat" | "workspace">,
  turn: StoredTurn,
  uncertain = false,
): Promise<Restored> {
  if (!turn.trace?.tools.length) return { left: [] };
  return restore(core, turn, logOf(turn), { into: logFor("undo", turn), uncertain }, turn.trace.changedFiles);
}

export function redoFiles(core: Core<"chat" | "workspace">, turn: StoredTurn): Promise<Restored> {
  return restore(core, turn, logFor("undo", turn), { into: logFor("redo", turn) }, turn.trace?.undoing?.changedFiles);
}

export async function hasUndoneFiles(core: Core<"chat" | "workspace">, turn: StoredTurn): Promise<boolean> {
  const { versions } = await foldersOf(core, turn);
  return (await versions.changesSoFar(logFor("undo", turn))).length > 0;
}

async function foldersOf(
  { workspaces, conversations }: Core<"chat" | "workspace">,
  { conversation }: StoredTurn,
): Promise<WorkFolders> {
  return workspaces.of(await conversations.scopeOf(conversation));
}

/** The same until the turn is redone, so that one redo reverses an undo that took several runs. */
function logFor(action: "undo" | "redo", turn: StoredTurn): string {
  return `${logOf(turn)}-${action}${turn.trace?.redos ?? 0}`;
}

async function restore(
  core: Core<"chat" | "workspace">,
  turn: StoredTurn,
  log: string,
  options: RestoreOptions,
  hadChanges?: boolean,
): Promise<Restored> {
  const { versions, workDir } = await foldersOf(core, turn);
  if ((await versions.changesOf(log)).length === 0) {
    return { left: hadChanges ? ["Its files: their earlier versions are no longer kept."] : [] };
  }
  const root = await realLocation(workDir);
  const leftovers = await versions.restore(log, options);
  const left = Object.entries(REASONS).flatMap(([reason, words]) => {
    const names = leftovers[reason as keyof Leftovers].map((path) => core.secrets.redact(relative(root, path)));
    return names.length > 0 ? `${words}: ${listPaths(names, FILES_NAMED)}` : [];
  });
  return { left, hasUncertain: leftovers.uncertain.length > 0, hasFailed: leftovers.failed.length > 0 };
}
