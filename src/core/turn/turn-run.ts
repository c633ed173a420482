import pLimit from "p-limit";
import { lazy } from "../../lib/async.ts";
import { NO_SPEND } from "../../lib/meter.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { cutMiddle } from "../../lib/text/words.ts";
import type { Conversation } from "../chat/conversations.ts";
import type { Outcome, Turn } from "../records/turn.ts";
import { type Lease, LeaseLost, type StoredTurn } from "../records/turns.ts";
import { Answer, type AnswerParts, storedTexts } from "./answer.ts";
import { Display } from "./display.ts";
import type { Planner } from "./planner.ts";

/** The reason with which a turn's signal aborts when a person ends it. Any other reason leaves it to be resumed. */
export class Stopped extends Error {
  constructor(by: string) {
    super(`Stopped by ${plain(by)}.`);
  }
}

export interface TurnParts extends AnswerParts {
  planner: Planner;
}

export interface Taken {
  lease: Lease;
  conversation: Conversation;
  stored: StoredTurn;
  inputs: Turn["inputs"];
}

const MOST_CRASHES = 3;
/** How much of an answer the judge sees with the next message. */
const GIST = 600;

/** Takes one turn from wherever it stands to its end: an answer, or a reason that people can see. */
export class TurnRun {
  readonly #parts: TurnParts;
  readonly #taken: Taken;
  readonly #turn: Turn;
  readonly #display: Display;
  readonly #began = performance.now();
  #planned: boolean;
  #answer: Answer | undefined;

  constructor(parts: TurnParts, taken: Taken, signal: AbortSignal) {
    const { turns, clock } = parts.core;
    const { lease, conversation, stored, inputs } = taken;
    const { agent, person, trail, at } = inputs[0];
    const plan = stored.plan ?? { agent, person, trail: { ...trail }, verdict: {}, notes: [] };
    const ms = { queue: Math.max(0, clock() - at), slot: 0, judge: 0, model: 0, tools: 0, total: 0 };
    const trace = stored.trace ?? { tools: [], spend: NO_SPEND, ms };
    const inOrder = pLimit(1);
    const commit: Turn["commit"] = (work) =>
      inOrder(() =>
        turns.under(lease, async () => {
          const result = await work();
          await turns.save(stored.id, this.#planned ? plan : undefined, trace);
          return result;
        }),
      );
    this.#parts = parts;
    this.#taken = taken;
    this.#planned = stored.plan !== undefined;
    this.#turn = { id: stored.id, conversation, inputs, author: undefined, plan, trace, signal, commit };
    this.#display = new Display(parts.core, this.#turn);
  }

  /** Throws when the turn has to be resumed later: on shutdown, or when the chat or the database is out of reach. */
  async run(): Promise<void> {
    const { core } = this.#parts;
    const { stored, inputs } = this.#taken;
    try {
      if (this.#planned) await this.#recall();
      this.#turn.author = await core.surface.admit(inputs[0].person);
      await this.#finish(await this.#work().catch((error: unknown) => this.#outcomeOfError(error)));
    } catch (error) {
      // The process is alive, so this was no crash.
      await this.#turn.commit(() => core.turns.setCrashes(stored.id, stored.crashes));
      throw error;
    } finally {
      this.#display.close();
    }
  }

  /** A display that knew nothing of a resumed turn would remove its posts. As a commit, this comes before it shows any. */
  #recall(): Promise<void> {
    return this.#turn.commit(async () => {
      const texts = await storedTexts(this.#parts.core, this.#turn);
      this.#display.follow(() => texts);
    });
  }

  async #work(): Promise<Outcome> {
    const { core, planner, features } = this.#parts;
    const { stored } = this.#taken;
    const turn = this.#turn;
    const { plan, inputs, author } = turn;
    if (!author) throw noAccess(inputs[0].person.name);

    const chore = features.map(({ chores }) => chores?.[inputs[0].kind]).find(Boolean);
    if (chore) return { kind: "answered", answer: "", notice: await chore(turn) };
    if (!this.#planned) {
      turn.signal.throwIfAborted();
      await planner.plan(turn, author, () => {
        this.#planned = true;
      });
    }
    if (plan.halt || !plan.agent) {
      return { kind: plan.halt?.shown ? "failed" : "skipped", answer: "", notice: plan.halt?.reason };
    }

    const person = plan.person.id === author.id ? author : await core.surface.admit(plan.person);
    if (!person) throw noAccess(plan.person.name);
    const atRisk = lazy(() => turn.commit(() => core.turns.setCrashes(stored.id, stored.crashes + 1)));
    this.#answer = await Answer.load(this.#parts, { turn, display: this.#display, author, person, atRisk }, plan.agent);
    turn.signal.throwIfAborted();
    if (stored.crashes >= MOST_CRASHES) {
      throw new Problem(
        `This message was set aside: the bot crashed ${MOST_CRASHES} times while working on it.`,
        "Send it again in another form. The bot's log may show the cause.",
      );
    }
    return this.#answer.give();
  }

  #outcomeOfError(error: unknown): Outcome {
    const { signal, conversation } = this.#turn;
    const answer = this.#answer?.said ?? "";
    if (signal.reason instanceof Stopped) return { kind: "stopped", answer, notice: signal.reason.message };
    if (signal.aborted || error instanceof LeaseLost) throw error;
    if (error instanceof Problem) return { kind: "failed", answer, notice: `⚠️ ${explain(error)}` };
    this.#parts.core.log.error({ err: error, conversation: conversation.id }, "a turn failed");
    const notice = `⚠️ This turn failed: ${plain(this.#parts.core.secrets.redact(explain(error)).split("\n")[0] ?? "")}\nWrite again. The bot's log has the details.`;
    return { kind: "failed", answer, notice };
  }

  async #finish(outcome: Outcome): Promise<void> {
    const { core, features } = this.#parts;
    const turn = this.#turn;
    const { trace } = turn;
    this.#display.close();
    trace.ms.total = performance.now() - this.#began;
    trace.outcome = { ...outcome, answer: cutMiddle(outcome.answer, GIST) };
    await turn.commit(async () => {
      await this.#answer?.save(outcome);
      await this.#display.sync(outcome);
      for (const feature of features) await feature.finish?.(turn, outcome);
      await core.turns.end(turn.id);
    });
    const { kind, notice } = outcome;
    core.log.info(
      {
        conversation: turn.conversation.id,
        agent: turn.plan.agent,
        ...trace.choice,
        ms: Math.round(trace.ms.total),
        waitedMs: Math.round(trace.ms.slot),
        notice,
      },
      `turn ${kind}`,
    );
  }
}

function noAccess(name: string): Problem {
  return new Problem(
    `Nothing was done, because ${plain(name)} no longer has access.`,
    "The owner can give it back in the config.",
  );
}
