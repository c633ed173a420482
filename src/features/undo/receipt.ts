import { relative } from "node:path";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { Basics, Core } from "../../core/core.ts";
import { logOf, type Outcome, type Receipt, type Turn } from "../../core/records/turn.ts";
import { canBeUndone } from "../../core/records/turns.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { count } from "../../lib/text/words.ts";
import { type Change, hasNoCopy, movesIn } from "../../lib/versions/change.ts";
import { listPaths } from "./names.ts";
import { buttonFor } from "./request.ts";
import { describeSteps, handOffsIn } from "./steps.ts";

declare module "../../core/records/turn.ts" {
  interface Trace {
    changedFiles?: boolean;
  }
}

const FILES_NAMED = 5;

/** What a turn did, from the bot's own records. */
export async function receiptOf(
  core: Core<"chat" | "turns" | "workspace">,
  turn: Turn,
  outcome: Outcome,
): Promise<Receipt | undefined> {
  const { id, inputs, trace } = turn;
  if (trace.undoButtons) return { text: "", buttons: trace.undoButtons };
  const hasPost = Boolean(outcome.answer || outcome.notice);
  const starters = new Set([inputs[0].jobOf ?? [], trace.jobsRead ?? []].flat().filter((starter) => starter !== id));
  const ofJobs = await Promise.all([...starters].map((starter) => ofEndedJob(core, turn.conversation, starter)));
  const lines = [...ofJobs, await ofOwnWork(core, turn, hasPost)].filter((line) => !!line);
  // A turn that has chosen silence keeps it.
  if (lines.length === 0 || (outcome.kind === "answered" && !hasPost)) return undefined;
  const text = lines.map((line) => line.text.replace(/^[a-z]/, (first) => first.toUpperCase())).join("\n");
  return { text, buttons: lines.flatMap(({ buttons = [] }) => buttons) };
}

async function ofOwnWork(
  core: Core<"chat" | "turns" | "workspace">,
  turn: Turn,
  hasPost: boolean,
): Promise<Receipt | undefined> {
  const { trace, id } = turn;
  if (trace.tools.length === 0) return undefined;
  const jobs = (await core.jobs.unfinished(turn.conversation.id)).filter((job) => job.turn === id).length;
  const { versions, workDir } = core.workspaces.of(turn.conversation.scope);
  // A stopped turn gets here before its command has ended.
  await versions.noted(logOf(turn));
  const changes = await (jobs > 0 ? versions.changesSoFar(logOf(turn)) : versions.changesOf(logOf(turn)));
  trace.changedFiles = changes.length > 0;
  const done = [...describeSteps(trace.tools), ...(await filesIn(core, workDir, changes))];
  // A card by itself says that it waits.
  const parts = done.length > 0 || hasPost ? [...done, ...(await waitsOf(core, turn, jobs))] : [];
  if (parts.length === 0) return undefined;
  return { text: parts.join(" · "), buttons: trace.changedFiles ? [buttonFor("undo", id)] : [] };
}

/** A job's changes belong to the turn that started it, whose own receipt came too early to name them. */
async function ofEndedJob(
  core: Core<"turns" | "workspace">,
  { scope }: Conversation,
  startedIn: number,
): Promise<Receipt | undefined> {
  const starter = await core.turns.get(startedIn);
  if (!canBeUndone(starter)) return undefined;
  const { versions, workDir } = core.workspaces.of(scope);
  const files = await filesIn(core, workDir, await versions.changesSoFar(logOf(starter)));
  if (files.length === 0) return undefined;
  const text = `with its job, the earlier turn ${files.join(" · ")}`;
  return { text, buttons: [buttonFor("undo", starter.id, "Undo the job")] };
}

async function filesIn({ secrets }: Basics, workDir: string, changes: Change[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const root = await realLocation(workDir);
  const files = changes.filter(
    ({ path, before, after }) => isWithin(root, path) && after !== undefined && (after ?? before)?.type !== "folder",
  );
  const isGits = ({ path }: Change): boolean => path.includes("/.git/", root.length);
  const own = files.filter((change) => !isGits(change));
  const moves = movesIn(changes);
  const part = (verb: string, which: (change: Change) => boolean): string[] => {
    const paths = own.filter(which).map(({ path }) => secrets.redact(relative(root, path)));
    return paths.length > 0 ? [`${verb} ${listPaths(paths, FILES_NAMED)}`] : [];
  };
  const unsure = own.filter(({ uncertain }) => uncertain).length;
  return [
    ...part("wrote", ({ after, uncertain }) => !uncertain && after !== null),
    ...part("deleted", ({ after, uncertain }) => !uncertain && after === null),
    ...(files.some((change) => !change.uncertain && isGits(change)) ? ["changed git's files"] : []),
    ...(unsure > 0 ? [`saw ${count(unsure, "file")} change, perhaps by someone else`] : []),
    ...part("⚠️ too large to keep, so no undo for", ({ path, before }) => hasNoCopy(before) && !moves.has(path)),
  ];
}

async function waitsOf({ cards }: Core<"chat">, { id, conversation, trace }: Turn, jobs: number): Promise<string[]> {
  const amounts = {
    card: (await cards.openIn(conversation.id)).filter(({ turn }) => turn === id).length,
    job: jobs,
    "hand-off": handOffsIn(trace.tools),
  };
  const waits = Object.entries(amounts).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []));
  return waits.length > 0 ? [`waits for ${waits.join(" and ")}`] : [];
}
