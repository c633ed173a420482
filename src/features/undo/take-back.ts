// The turn that an undo, a redo or a retry gets in the inbox. Files go first, and restoring them can be repeated. All
// records then change in one commit, so one that is cut off or fails can be run again.
import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import { LeaseLost } from "../../core/jobs/supervisor.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import type { Outcome, Turn } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import type { Speaker } from "../../lib/access.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";
import { isPassing } from "../../store/faults.ts";
import { hasUndoneFiles, type Restored, redoFiles, undoFiles } from "./files.ts";
import { amendTrace, redoRecords, tellAgent, undoRecords, wordOfUndo } from "./records.ts";
import { buttonFor } from "./request.ts";
import { asTheyStand, sendAgain } from "./resend.ts";
import { lastingStepsOf } from "./steps.ts";
import { type Targets, targetsOf } from "./targets.ts";

const TIME_TO_STOP = 5000;
const DELETED = "That message has been deleted, so nothing was undone or sent again.";
const RUN_AGAIN = "Put that right, then give the command or press the button again to finish.";

export async function takeBack(core: Core<"chat" | "turns" | "workspace">, turn: Turn): Promise<Outcome> {
  const { inputs, author, trace } = turn;
  const [{ undo: request = {} }] = inputs;
  if (author && !trace.undoNotice) {
    const targets = await targetsOf(core, author, request).catch((error: unknown) => {
      if (isPassing(error)) throw error;
      return explain(error);
    });
    if (typeof targets === "string") return { kind: "failed", answer: "", notice: targets };
    const messages = await asTheyStand(core, turn, targets.messages ?? []);
    if (request.retry && messages.length === 0) return { kind: "failed", answer: "", notice: DELETED };
    const reversal = new Reversal(core, turn, author, targets);
    await (request.rest ? reversal.rest() : reversal.run(messages));
  }
  return { kind: "answered", answer: "", notice: trace.undoNotice };
}

class Reversal {
  readonly #core: Core<"chat" | "turns" | "workspace">;
  readonly #turn: Turn;
  readonly #asker: Speaker;
  readonly #targets: Targets;
  /** The turns that the earlier undo took back. */
  readonly #earlier: StoredTurn[];
  readonly #undoneFiles: Restored[] = [];
  readonly #redoneFiles: Restored[] = [];

  constructor(core: Core<"chat" | "turns" | "workspace">, turn: Turn, asker: Speaker, targets: Targets) {
    this.#core = core;
    this.#turn = turn;
    this.#asker = asker;
    this.#targets = targets;
    this.#earlier = targets.earlier?.turns ?? [];
  }

  async run(messages: Input[]): Promise<void> {
    const { turns, earlier } = this.#targets;
    Object.assign(this.#turn.trace, { undid: turns.map(({ id }) => id), redid: earlier && [] });
    try {
      if (await this.#restoreFiles()) await this.#turn.commit(() => this.#changeRecords(messages));
      else await this.#turn.commit(() => this.#reportFailure([]));
    } catch (error) {
      // The next commit stores the trace, which must not claim what was rolled back. A lost commit may have held, though.
      const { id, trace } = this.#turn;
      trace.undoNotice = undefined;
      trace.undoNotice = (await this.#core.turns.get(id))?.trace?.undoNotice;
      if (error instanceof LeaseLost || isPassing(error)) throw error;
      this.#core.log.error({ err: error }, "an undo or a redo failed");
      await this.#turn.commit(() => this.#reportFailure([plain(explain(error))]));
    }
  }

  /** It logs its changes with the earlier undo's, so a redo of that reverses both. */
  async rest(): Promise<void> {
    const turn = this.#turn;
    for (const target of this.#earlier) await this.#undoFiles(target, true);
    const left = leftOf(this.#undoneFiles);
    const hasFailed = this.#undoneFiles.some((each) => each.hasFailed);
    await turn.commit(async () => {
      const title = `↩️ ${this.#name} undid the uncertain changes of ${await this.#describe(this.#earlier)}`;
      const word = `The files that were spared as perhaps someone else's are now taken back too. ${listed("Except:", left).join("\n")}`;
      await tellAgent(this.#core, turn, this.#earlier, word.trim());
      const lines = [title, ...listed("Not taken back:", left), ...(hasFailed ? [RUN_AGAIN] : [])];
      this.#show(lines, [buttonFor("redo", this.#targets.earlier?.id ?? 0)]);
    });
  }

  get #name(): string {
    return plain(this.#asker.name);
  }

  /** Gives whether nothing failed. It stops at a failure, since each turn's files rest on those of the one before. */
  async #restoreFiles(): Promise<boolean> {
    for (const target of this.#targets.turns) {
      await this.#begin(target);
      if ((await this.#undoFiles(target)).hasFailed) return false;
    }
    for (const target of this.#earlier.toReversed()) {
      const restored = await redoFiles(this.#core, target);
      this.#redoneFiles.push(restored);
      if (restored.hasFailed) return false;
    }
    return true;
  }

  /** Stops the turn's jobs, since a command that still ran would go on changing what is being restored. */
  async #begin(target: StoredTurn): Promise<void> {
    const { jobs, cards } = this.#core;
    const { id, conversation, trace } = target;
    const own = (await jobs.unfinished(conversation)).filter(({ turn }) => turn === id);
    const hasCard = (await cards.openIn(conversation)).some(({ turn }) => turn === id);
    const ends = [
      ...(trace?.undoing?.ends ?? []),
      ...(own.length > 0 ? ["Its background work, which the undo ended"] : []),
      ...(hasCard ? ["Its card, which the undo cancelled"] : []),
    ];
    const undoing = { ...trace?.undoing, by: this.#turn.id, ends };
    await this.#turn.commit(() => amendTrace(this.#core, id, () => ({ undoing })));
    for (const job of own) await jobs.stop(job.id, this.#asker.name, { quietly: true });
    for (const job of own) await jobs.letGo(job.id, TIME_TO_STOP);
  }

  async #undoFiles(target: StoredTurn, uncertain = false): Promise<Restored> {
    const restored = await undoFiles(this.#core, target, uncertain);
    this.#undoneFiles.push(restored);
    if (await hasUndoneFiles(this.#core, target)) {
      await this.#turn.commit(() =>
        amendTrace(this.#core, target.id, ({ undoing }) => ({
          undoing: undoing && { ...undoing, changedFiles: true },
        })),
      );
    }
    return restored;
  }

  async #changeRecords(messages: Input[]): Promise<void> {
    const [core, turn, asker] = [this.#core, this.#turn, this.#asker];
    const { turns, earlier, messages: asSent = [], work = [] } = this.#targets;
    const lines: string[] = [];
    if (turns.length > 0) {
      const left = [...leftOf(this.#undoneFiles), ...turns.flatMap(lastingStepsOf)];
      for (const target of turns) left.push(...(await undoRecords(core, turn, target, asker.name)));
      await tellAgent(core, turn, turns, wordOfUndo(turns, listed("", left).slice(1)));
      const purpose = messages.length > 0 ? ", to try again" : "";
      lines.push(`↩️ ${this.#name} undid ${await this.#describe(turns, purpose)}`, ...listed("Not taken back:", left));
    } else if (messages.length > 0) lines.push(`🔁 ${this.#name} is trying again ${await this.#describe(work)}`);
    if (earlier) {
      const left = [
        ...leftOf(this.#redoneFiles),
        ...(await redoRecords(core, turn, earlier.id, earlier.turns, asker.name)),
      ];
      const unrestored = listed("Not put back:", left);
      const word = `A turn of yours was undone and then put back. ${unrestored.join("\n")}`;
      await tellAgent(core, turn, earlier.turns, left.length > 0 ? word : undefined);
      lines.push(`↪️ ${this.#name} redid ${await this.#describe(earlier.turns)}`, ...unrestored);
      turn.trace.redid = earlier.turns.map(({ id }) => id);
    }
    await sendAgain(core, turn, asker, { messages, work });
    if (messages.length < asSent.length)
      lines.push(`Not sent again: ${count(asSent.length - messages.length, "deleted message")}.`);
    if (asSent[0]?.steers)
      lines.push("The message had joined a turn that was under way. That turn's own work is not done again.");
    const hasUncertain = this.#undoneFiles.some((each) => each.hasUncertain);
    this.#show(lines, [
      ...(turns.length > 0 ? [buttonFor("redo", turn.id)] : []),
      ...(hasUncertain ? [buttonFor("undo-rest", turn.id)] : []),
    ]);
  }

  async #reportFailure(causes: string[]): Promise<void> {
    const { turns, earlier } = this.#targets;
    const [verb, about] = earlier ? ["redid", earlier.turns] : ["undid", turns];
    const left = [...leftOf([...this.#undoneFiles, ...this.#redoneFiles]), ...causes];
    const title = `⚠️ ${this.#name} ${verb} at most a part of ${await this.#describe(about)}`;
    const lines = [title, ...listed("Left as it was, with all that is not a file:", left), RUN_AGAIN];
    this.#show(lines, earlier ? [] : [buttonFor("redo", this.#turn.id)]);
  }

  /** By whose they were and when. Their words are not quoted, since those could not follow an edit or a deletion. */
  async #describe(turns: StoredTurn[], purpose = ""): Promise<string> {
    const { inbox, surface, calendar } = this.#core;
    const { id = 0, plan } = turns.at(-1) ?? {};
    const [first] = await inbox.ofTurn(id);
    const message = first?.message ?? first?.copyOf;
    const link = message && surface.linkTo?.(this.#turn.conversation, message);
    const person = plain((plan ?? first)?.person.name ?? "someone");
    const whose = plan?.agent ? `${plan.agent}'s work for ${person}` : `${person}'s message`;
    const which = [whose, first && `of ${calendar.moment(first.at)}`, link].filter(Boolean).join(" ");
    return `${turns.length > 1 ? count(turns.length, "turn") : "a turn"}${purpose}: ${which}`;
  }

  #show(lines: string[], buttons: Button[]): void {
    Object.assign(this.#turn.trace, { undoNotice: lines.join("\n"), undoButtons: buttons });
  }
}

function leftOf(restored: Restored[]): string[] {
  return restored.flatMap(({ left }) => left);
}

function listed(heading: string, items: string[]): string[] {
  return items.length > 0 ? [heading, ...[...new Set(items)].map((item) => `- ${item}`)] : [];
}
