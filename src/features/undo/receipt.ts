import { relative } from "node:path";
import type { Core } from "../../core/core.ts";
import { logOf, type Outcome, type Receipt, type Turn } from "../../core/records/turn.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { count } from "../../lib/text/words.ts";
import { type Change, hasNoCopy, movesIn } from "../../lib/versions/change.ts";
import { deedsOf } from "./deeds.ts";
import { namesOf } from "./names.ts";

declare module "../../core/records/turn.ts" {
  interface Trace {
    changedFiles?: boolean;
  }
}

export const UNDO_BUTTON = "undo";
const FILES_NAMED = 5;

/** What a turn did, from the bot's own records. */
export async function receiptOf(
  core: Core,
  turn: Turn,
  { kind, answer, notice }: Outcome,
): Promise<Receipt | undefined> {
  const { trace, id } = turn;
  if (trace.tools.length === 0) return undefined;
  const jobs = (await core.jobs.unfinished(turn.conversation.id)).filter((job) => job.turn === id).length;
  const changes = await (jobs > 0 ? core.versions.changesSoFar(logOf(turn)) : core.versions.changesOf(logOf(turn)));
  trace.changedFiles = changes.length > 0;
  const hasPost = Boolean(answer || notice);
  // A turn that has chosen silence keeps it.
  if (kind === "answered" && !hasPost) return undefined;
  const done = [...deedsOf(trace.tools), ...(await filesIn(core, changes))];
  // A card by itself says that it waits.
  const parts = done.length > 0 || hasPost ? [...done, ...(await waitsOf(core, turn, jobs))] : [];
  if (parts.length === 0) return undefined;
  const text = parts.join(" · ").replace(/^[a-z]/, (first) => first.toUpperCase());
  return { text, buttons: trace.changedFiles ? [{ id: `${UNDO_BUTTON}:${id}`, label: "Undo" }] : undefined };
}

async function filesIn({ config, secrets }: Core, changes: Change[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const root = await realLocation(config.workDir);
  const files = changes.filter(
    ({ path, before, after }) => isWithin(root, path) && after !== undefined && (after ?? before)?.type !== "folder",
  );
  const [ofGit, own] = [true, false].map((side) =>
    files.filter(({ path }) => path.includes("/.git/", root.length) === side),
  );
  const moves = movesIn(changes);
  const part = (verb: string, which: (change: Change) => boolean): string[] => {
    const paths = own?.filter(which).map(({ path }) => secrets.redact(relative(root, path))) ?? [];
    return paths.length > 0 ? [`${verb} ${namesOf(paths, FILES_NAMED)}`] : [];
  };
  return [
    ...part("wrote", ({ after }) => after !== null),
    ...part("deleted", ({ after }) => after === null),
    ...(ofGit?.length ? ["changed git's files"] : []),
    ...part("⚠️ too large to keep, so no undo for", ({ path, before }) => hasNoCopy(before) && !moves.has(path)),
  ];
}

async function waitsOf({ cards }: Core, { id, conversation, trace }: Turn, jobs: number): Promise<string[]> {
  const amounts = {
    card: (await cards.openIn(conversation.id)).filter(({ turn }) => turn === id).length,
    job: jobs,
    "hand-off": trace.tools.filter(({ name, result }) => name === "message_agent" && result === "ran").length,
  };
  const waits = Object.entries(amounts).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []));
  return waits.length > 0 ? [`waits for ${waits.join(" and ")}`] : [];
}
