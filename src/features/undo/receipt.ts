import { relative } from "node:path";
import type { Core } from "../../core/core.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import { logOf, type Outcome, type Receipt, type Turn } from "../../core/records/turn.ts";
import { canBeUndone } from "../../core/records/turns.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { count } from "../../lib/text/words.ts";
import { type Change, hasNoCopy, movesIn } from "../../lib/versions/change.ts";
import { listPaths } from "./names.ts";
import { describeSteps, handOffsIn } from "./steps.ts";

declare module "../../core/records/turn.ts" {
  interface Trace {
    changedFiles?: boolean;
  }
}

export const UNDO_BUTTON = "undo";
const FILES_NAMED = 5;

/** What a turn did, from the bot's own records. */
export async function receiptOf(core: Core, turn: Turn, outcome: Outcome): Promise<Receipt | undefined> {
  const hasPost = Boolean(outcome.answer || outcome.notice);
  const lines = [await ofEndedJob(core, turn), await ofOwnWork(core, turn, hasPost)].filter((line) => !!line);
  // A turn that has chosen silence keeps it.
  if (lines.length === 0 || (outcome.kind === "answered" && !hasPost)) return undefined;
  const text = lines.map((line) => line.text.replace(/^[a-z]/, (first) => first.toUpperCase())).join("\n");
  return { text, buttons: lines.flatMap(({ buttons = [] }) => buttons) };
}

async function ofOwnWork(core: Core, turn: Turn, hasPost: boolean): Promise<Receipt | undefined> {
  const { trace, id } = turn;
  if (trace.tools.length === 0) return undefined;
  const jobs = (await core.jobs.unfinished(turn.conversation.id)).filter((job) => job.turn === id).length;
  const changes = await (jobs > 0 ? core.versions.changesSoFar(logOf(turn)) : core.versions.changesOf(logOf(turn)));
  trace.changedFiles = changes.length > 0;
  const done = [...describeSteps(trace.tools), ...(await filesIn(core, changes))];
  // A card by itself says that it waits.
  const parts = done.length > 0 || hasPost ? [...done, ...(await waitsOf(core, turn, jobs))] : [];
  if (parts.length === 0) return undefined;
  return { text: parts.join(" · "), buttons: trace.changedFiles ? [undoButton(id, "Undo")] : [] };
}

/** A job's changes belong to the turn that started it, whose own receipt came too early to name them. */
async function ofEndedJob(core: Core, { inputs: [{ jobOf }] }: Turn): Promise<Receipt | undefined> {
  const starter = jobOf === undefined ? undefined : await core.turns.get(jobOf);
  if (!canBeUndone(starter)) return undefined;
  const files = await filesIn(core, await core.versions.changesSoFar(logOf(starter)));
  if (files.length === 0) return undefined;
  const text = `with its job, the earlier turn ${files.join(" · ")}`;
  return { text, buttons: [undoButton(starter.id, "Undo the job")] };
}

function undoButton(turn: number, label: string): Button {
  return { id: `${UNDO_BUTTON}:${turn}`, label };
}

async function filesIn({ config, secrets }: Core, changes: Change[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const root = await realLocation(config.workDir);
  const files = changes.filter(
    ({ path, before, after }) => isWithin(root, path) && after !== undefined && (after ?? before)?.type !== "folder",
  );
  const own = files.filter(({ path }) => !path.includes("/.git/", root.length));
  const moves = movesIn(changes);
  const part = (verb: string, which: (change: Change) => boolean): string[] => {
    const paths = own.filter(which).map(({ path }) => secrets.redact(relative(root, path)));
    return paths.length > 0 ? [`${verb} ${listPaths(paths, FILES_NAMED)}`] : [];
  };
  return [
    ...part("wrote", ({ after }) => after !== null),
    ...part("deleted", ({ after }) => after === null),
    ...(own.length < files.length ? ["changed git's files"] : []),
    ...part("⚠️ too large to keep, so no undo for", ({ path, before }) => hasNoCopy(before) && !moves.has(path)),
  ];
}

async function waitsOf({ cards }: Core, { id, conversation, trace }: Turn, jobs: number): Promise<string[]> {
  const amounts = {
    card: (await cards.openIn(conversation.id)).filter(({ turn }) => turn === id).length,
    job: jobs,
    "hand-off": handOffsIn(trace.tools),
  };
  const waits = Object.entries(amounts).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []));
  return waits.length > 0 ? [`waits for ${waits.join(" and ")}`] : [];
}
