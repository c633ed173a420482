import { reaches, type Speaker } from "../lib/access.ts";
import { plain } from "../lib/text/fence.ts";
import type { Clock } from "../lib/time.ts";
import { Setting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { bundleOf } from "./cards.ts";
import type { Input } from "./inbox/input.ts";
import { leaveNote } from "./notes.ts";
import { detached } from "./origins.ts";
import type { Turn } from "./records/turn.ts";
import type { Stop } from "./records/turns.ts";
import { isOwn, isStartedBy, turnAnswers, unansweredAfter } from "./stop-reach.ts";
import type { EndHooks, PlanHooks } from "./turn-hooks.ts";
import { unfinishedWork, type Work, type WorkRecords } from "./work.ts";

type Parts = WorkRecords & { store: Store; clock: Clock; inputKinds: NonNullable<PlanHooks["inputs"]> };
type Listener = NonNullable<EndHooks["stopped"]>;

/** What a stop has ended. */
export interface Stoppage {
  own: Work[];
  /** What that work, or earlier work of the conversation, had started elsewhere. */
  onward: Work[];
  /** What features have ended, in sentences. */
  more: string[];
}

/** How a turn was stopped. */
interface Manner {
  /** Only its agent was, so the rest of a group goes on. */
  alone?: boolean;
  /** Whoever asked for it is not to be woken. */
  quietly?: boolean;
}

/** A member stops only their own work. */
export function stopBy(person: Speaker, conversation: string): Stop {
  return { conversation, by: person.name, only: reaches(person.tier, "admin") ? undefined : person.id, onward: true };
}

/** Stops a conversation's work: its turn, what waits, its jobs, and what it has started elsewhere. */
export class Stops {
  readonly #parts: Parts;
  readonly #listeners: Listener[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  stop(stop: Stop): Promise<Stoppage> {
    return this.#parts.store.transaction(async () => {
      const ended = await this.#endAll(stop);
      const dropped = ended.flatMap((work): Input[] => (work.kind === "input" ? [work.input] : []));
      const unanswered = unansweredAfter(stop, ended);
      const more: string[] = [];
      for (const listener of this.#listeners) more.push(...(await listener(stop, dropped, unanswered)));
      const own = ended.filter((work) => this.#isOwn(stop, work));
      return { own, onward: ended.filter((work) => !own.includes(work)), more };
    });
  }

  /** Read from the store, since a stop that comes just as the answer ends does not show in the turn's outcome. */
  async of({ id, conversation }: Turn): Promise<Manner | undefined> {
    if (!(await this.#parts.turns.get(id))?.stoppedBy) return undefined;
    const last = await this.#lastIn(conversation.id).get();
    return last?.turn === id ? last : {};
  }

  /** Ends jobs without waking their agents, and returns how many. */
  async stopJobs({ conversation, by }: Pick<Stop, "conversation" | "by">): Promise<number> {
    const { jobs } = this.#parts;
    const here = (await jobs.unfinishedOnAnySurface()).filter((job) =>
      [job.conversation, job.thread].includes(conversation),
    );
    for (const { id } of here) await jobs.stop(id, by, { quietly: true });
    return here.length;
  }

  /** Work moves on until its conversation is locked, and a job or a card even then. So this looks until it finds no more. */
  async #endAll(stop: Stop): Promise<Work[]> {
    const [locked, seen] = [new Set<string>(), new Set<string>()];
    const ended: Work[] = [];
    for (;;) {
      const found = (await unfinishedWork(this.#parts)).filter((work) => !seen.has(work.id) && this.#hits(stop, work));
      const places = new Set([stop.conversation, ...found.map(({ conversation }) => conversation.id)]);
      // In one order and before all other locks, so that two stops do not wait for each other.
      const unlocked = [...places.difference(locked)].sort();
      for (const id of unlocked) {
        await this.#parts.turns.lock(id);
        locked.add(id);
      }
      if (unlocked.length > 0) continue;
      if (found.length === 0) return ended;
      for (const work of found) {
        seen.add(work.id);
        if (await this.#end(stop, work)) ended.push(work);
      }
    }
  }

  #hits(stop: Stop, work: Work): boolean {
    if (stop.only && work.person.id !== stop.only) return false;
    if (work.kind === "turn" && work.turn === stop.stopper?.turn) return false;
    return this.#isOwn(stop, work) || isStartedBy(stop, work);
  }

  #isOwn(stop: Stop, work: Work): boolean {
    return isOwn(stop, work, ({ kind }) => this.#parts.inputKinds[kind]?.followsUp === true);
  }

  /** Returns whether it has ended. */
  async #end(stop: Stop, work: Work): Promise<boolean> {
    const { turns, inbox, jobs, cards } = this.#parts;
    switch (work.kind) {
      case "turn": {
        const last = this.#lastIn(work.conversation.id);
        const earlier = await last.get();
        const { alone = true, quietly = false } = earlier?.turn === work.turn ? earlier : {};
        await last.set({
          turn: work.turn,
          alone: alone && stop.agent !== undefined && !isStartedBy(stop, work),
          quietly: quietly || !turnAnswers(stop, work),
        });
        await turns.cutOff({ id: work.turn, conversation: work.conversation.id }, stop.by);
        return true;
      }
      case "input":
        await inbox.revise(work.key);
        return true;
      case "job":
        // One that is left to run still wakes its own agent, but nobody beyond.
        if (!stop.background) await jobs.update(work.job.id, ({ context }) => ({ context: detached(context) }));
        else await jobs.stop(work.job.id, stop.by, { quietly: true });
        return stop.background === true;
      case "card": {
        const { card } = work;
        if (!(await cards.settle(card, `Cancelled: ${plain(stop.by)} stopped this work.`))) return false;
        const word = `Your work was stopped, so this card was closed and nothing on it was done.\n${card.text}`;
        await leaveNote(this.#parts, bundleOf(card), card, word);
        return true;
      }
    }
  }

  #lastIn(conversation: string): Setting<Manner & { turn: number }> {
    return new Setting(this.#parts.store, `stopped/${conversation}`);
  }
}
