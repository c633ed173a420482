import { isBug } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { isFromGuest } from "../inbox/input.ts";
import { refreshMessages } from "../inbox/refresh.ts";
import { LeaseLost } from "../jobs/supervisor.ts";
import { bundleOfTurn, type Turn } from "../records/turn.ts";
import type { Lease, StoredTurn } from "../records/turns.ts";
import type { Subagent } from "../turn-hooks.ts";
import { GuestLine } from "./guest-line.ts";
import { openTurn } from "./open-turn.ts";
import { Stopped, unlessStopped } from "./outcomes.ts";
import { TurnRun } from "./run-turn.ts";

const SHUTDOWN_GRACE = 4 * SECOND;
const JUST_WRITTEN = SECOND;

/** Runs each conversation's turns one at a time, in order, and conversations side by side. */
export class Runner {
  readonly #core: Core;
  readonly #features: Feature[];
  readonly #guestFeatures: Feature[];
  readonly #guests: GuestLine;

  constructor(core: Core, features: Feature[]) {
    this.#core = core;
    this.#features = features;
    this.#guestFeatures = features.map((feature) => ({
      ...filtersOf(feature),
      ...Object.fromEntries((feature.forGuests ?? []).map((hook) => [hook, feature[hook]])),
    }));
    this.#guests = new GuestLine(core.config.limits.modelCalls);
  }

  async start(): Promise<void> {
    const { signals, log, turns, supervisor } = this.#core;
    const warn = (error: unknown): void => log.warn({ err: error }, "a signal was not acted on");
    signals.on("stop", (conversation) =>
      turns.running(conversation).then(([turn]) => turn && this.#obeyStop(turn), warn),
    );
    signals.on("missed", () => this.sweep().catch(warn));
    await supervisor.queue.serve((conversation, lost) => this.#drain(conversation, lost));
    await this.sweep();
  }

  /** Wakes every conversation with work that nobody here is on, those with an unfinished turn first. */
  async sweep(): Promise<void> {
    const { turns, inbox, conversations, supervisor } = this.#core;
    const unfinished = new Map((await turns.running()).map((turn) => [turn.conversation, turn]));
    for (const conversation of new Set([...unfinished.keys(), ...(await inbox.backlog()).keys()])) {
      const turn = unfinished.get(conversation);
      if (turn && supervisor.running.includes(String(turn.id))) this.#obeyStop(turn);
      else if (conversations.isOurs(conversation) && (turn || !this.#guests.holds(conversation)))
        await supervisor.queue.wake(conversation);
    }
  }

  /** Gives running turns a few seconds. Those that need longer resume at the next start. */
  close(): Promise<void> {
    return this.#core.supervisor.close(SHUTDOWN_GRACE);
  }

  async #drain(id: string, lost: AbortSignal): Promise<void> {
    const { store, turns, conversations, supervisor, log } = this.#core;
    // Work that was left here for another surface is found by that one's sweep.
    if (!conversations.isOurs(id)) return;
    let lease: Lease | undefined;
    let followsAnother = false;
    try {
      while (!supervisor.closing && !lost.aborted) {
        const next = await store.transaction(async () => {
          const own = lease ?? (await turns.claim(id));
          lease = own;
          const taken = await turns.under(own, () =>
            turns.next(id, (first) => !isFromGuest(first) || this.#guests.enter(id)),
          );
          const conversation = taken && (await conversations.get(id));
          return conversation && { ...taken, conversation, lease: own };
        });
        if (!next) return;
        const { turn: stored, conversation, inputs, steering } = next;
        const began = performance.now();
        const subagent = this.#core.inputKinds[inputs[0].kind]?.subagent;
        await supervisor.run(String(stored.id), lost, async (signal) => {
          this.#obeyStop(stored);
          const turn = openTurn(this.#core, next.lease, stored, { conversation, inputs, steering, subagent, signal });
          let bug: unknown;
          try {
            if (await this.#refresh(turn, followsAnother).catch(unlessStopped)) return;
          } catch (error) {
            if (!isBug(error)) throw error;
            bug = error;
          }
          followsAnother = true;
          await (subagent
            ? this.#runAs(subagent, turn, bug)
            : new TurnRun(this.#core, isFromGuest(inputs[0]) ? this.#guestFeatures : this.#features, turn).toEnd(bug));
        });
        if (isFromGuest(inputs[0])) await this.#keepPlace(stored, began);
      }
    } catch (error) {
      if (!(error instanceof LeaseLost)) throw error;
      log.warn({ conversation: id }, "another process has taken this conversation over");
    } finally {
      const next = this.#guests.leave(id);
      if (next) await supervisor.queue.wake(next);
    }
  }

  /** Otherwise guests' posts would pile up in the chat's own queue, ahead of everyone else's. */
  async #keepPlace({ id }: StoredTurn, began: number): Promise<void> {
    const { outbox, timers } = this.#core;
    await outbox.delivered(bundleOfTurn(id), SHUTDOWN_GRACE);
    const pause = this.#guests.pauseAfter(performance.now() - began);
    if (pause > 0) await sleep(timers, pause);
  }

  async #runAs(subagent: Subagent, turn: Turn, bug: unknown): Promise<void> {
    const { supervisor, timers } = this.#core;
    const timeUp = new Stopped(`it timed out after ${subagent.minutes} minutes.`);
    const cancel = timers.after(subagent.minutes * MINUTE, () => supervisor.abort(String(turn.id), timeUp));
    await new TurnRun(this.#core, [subagent, ...this.#features.map(filtersOf)], turn).toEnd(bug).finally(cancel);
  }

  /** A message that has waited may have changed while nobody listened. Returns whether the turn's own have. */
  async #refresh({ id, conversation, inputs, isPlanned, signal }: Turn, followsAnother: boolean): Promise<boolean> {
    const core = this.#core;
    if (isPlanned) {
      await refreshMessages(core, await core.inbox.waiting(conversation.id), signal);
      return false;
    }
    const hasWaited = followsAnother || Math.abs(core.clock() - inputs[0].at) > JUST_WRITTEN;
    return hasWaited && refreshMessages(core, inputs, signal, id);
  }

  #obeyStop({ id, stoppedBy }: StoredTurn): void {
    if (stoppedBy !== null) this.#core.supervisor.abort(String(id), new Stopped(`Stopped by ${plain(stoppedBy)}.`));
  }
}

/** What every call passes through, whoever makes it. */
function filtersOf({ name, beforeCall, filterResult }: Feature): Feature {
  return { name, beforeCall, filterResult };
}
