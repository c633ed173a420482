import { relative } from "node:path";
import type { Core } from "../../core/core.ts";
import { note } from "../../core/inbox/envelope.ts";
import { type Input, newTrail } from "../../core/inbox/input.ts";
import { bundleOfTurn, logOf, type Outcome, type Turn } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { realLocation } from "../../lib/paths.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";
import { listPaths } from "./names.ts";
import { lastingStepsOf } from "./steps.ts";
import { targetsOf } from "./targets.ts";

declare module "../../core/records/turn.ts" {
  interface Trace {
    /** What an undo has to say. It is stored with the undoing, so that a resumed one takes back nothing more. */
    undoNotice?: string;
  }
}

const TIME_TO_STOP = 5000;
const FILES_NAMED = 20;
const CARD_CLOSED = "It began with the answer to a card. That card stays closed, so nothing waits for it any more.";

/** The turn that an undo or a retry gets in the inbox. */
export async function takeBack(core: Core, turn: Turn): Promise<Outcome> {
  const [{ undo: request = {} }] = turn.inputs;
  if (!turn.author || turn.trace.undoNotice) return { kind: "answered", answer: "", notice: turn.trace.undoNotice };
  const { name } = turn.author;
  const targets = await targetsOf(core, turn.conversation.id, turn.author, request).catch(explain);
  if (typeof targets === "string") return { kind: "failed", answer: "", notice: targets };

  const left: string[] = [];
  for (const target of targets.turns) {
    await stopJobs(core, target, name);
    left.push(...(await restoreFiles(core, target)), ...lastingStepsOf(target));
  }
  await turn.commit(async () => {
    const all = [...left];
    for (const target of targets.turns) all.push(...(await takeBackRecords(core, target, name)));
    const lines = [...new Set(all)].map((line) => `- ${line}`);
    await tellAgent(core, turn, targets.turns, lines);
    for (const [index, message] of targets.messages.entries()) {
      await sendAgain(core, turn, `${turn.inputs[0].trail.errand}/${index}`, { ...message, once: request.retry });
    }
    const undid = `↩️ ${plain(name)} undid ${targets.turns.length > 1 ? count(targets.turns.length, "turn") : "a turn"}`;
    const title = request.retry ? `${undid}, to try again.` : `${undid}.`;
    turn.trace.undoNotice = [title, ...(lines.length > 0 ? ["Not taken back:", ...lines] : [])].join("\n");
  });
  return { kind: "answered", answer: "", notice: turn.trace.undoNotice };
}

/** A command that still ran would go on changing what is being restored. */
async function stopJobs({ jobs }: Core, { id, conversation }: StoredTurn, by: string): Promise<void> {
  const own = (await jobs.unfinished(conversation)).filter(({ turn }) => turn === id);
  for (const job of own) await jobs.stop(job.id, by, { quietly: true });
  for (const job of own) await jobs.letGo(job.id, TIME_TO_STOP);
}

async function restoreFiles({ versions, config }: Core, target: StoredTurn): Promise<string[]> {
  if (!target.trace?.tools.length) return [];
  const log = logOf(target);
  if ((await versions.changesOf(log)).length === 0) {
    return target.trace.changedFiles ? ["Its files: their earlier versions are no longer kept."] : [];
  }
  const root = await realLocation(config.workDir);
  const { changedSince, lost, remains } = await versions.restore(log, { into: `${log}-undone` });
  const line = (what: string, paths: string[]): string[] => {
    const names = paths.map((path) => relative(root, path));
    return names.length > 0 ? [`${what}: ${listPaths(names, FILES_NAMED)}`] : [];
  };
  return [
    ...line("Changed since, so spared", changedSince),
    ...line("No earlier version could be put back", lost),
    ...line("May be all that is left of that, so spared", remains),
  ];
}

async function takeBackRecords(core: Core, target: StoredTurn, by: string): Promise<string[]> {
  const { turns, sessions, cards, outbox, revisions } = core;
  const { id, conversation, plan, trace } = target;
  for (const card of await cards.openIn(conversation)) {
    if (card.turn !== id) continue;
    const outcome = "Cancelled: its turn was undone.";
    // Its own agent is to forget the card, but one that waits for an answer must hear of it.
    await (card.trail.askedBy?.length ? cards.cancel(card, outcome) : cards.settle(card, outcome));
  }
  const left = await revisions.undo(target);
  await sessions.withdraw(conversation, id);
  if (trace) await turns.save(id, plan, { ...trace, undone: true });
  await outbox.stamp(bundleOfTurn(id), conversation, `↩️ Undone by ${plain(by)}`);
  return left;
}

/** The agent forgets the turns, and would not know that anything of them is left, or that a card had its answer. */
async function tellAgent({ sessions }: Core, turn: Turn, undone: StoredTurn[], left: string[]): Promise<void> {
  const lines = [
    ...(undone.at(-1)?.plan?.card ? [CARD_CLOSED] : []),
    ...(left.length > 0 ? ["These things were not taken back:", ...left] : []),
  ];
  const opened = lines.length > 0 && (await sessions.open(turn, undone[0]?.plan?.agent));
  const word = note(`A turn of yours was undone and removed. ${lines.join("\n")}`);
  if (opened) await sessions.addNote(opened, turn.id, word);
}

/** Without its place in the chat, so that it can be no answer to a card. */
function sendAgain({ inbox, clock }: Core, turn: Turn, key: string, input: Input): Promise<void> {
  const { message: _, steers: __, marked: ___, ...words } = input;
  const trail = { ...input.trail, ...newTrail(turn.inputs[0].trail.errand, clock()) };
  return inbox.add(key, turn.conversation.id, { ...words, trail }, "first");
}
