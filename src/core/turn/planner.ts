import type { Speaker } from "../../lib/access.ts";
import { ALLOWANCE_SPENT, chargeAllowance, hasAllowance, isFollowUp, sayAllowanceSpent } from "../allowance.ts";
import type { Core } from "../core.ts";
import type { Consideration, Feature } from "../feature.ts";
import type { Judge } from "../judge/judge.ts";
import type { Questions, Verdict } from "../judge/questions.ts";
import { type Turn, wordsOf } from "../records/turn.ts";
import { bookIn } from "./account.ts";

/** Gathers every feature's open questions into one request to the judge, and lets each act on the verdict. */
export class Planner {
  readonly #core: Core;
  readonly #judge: Judge;
  readonly #features: Feature[];

  constructor(core: Core, judge: Judge, features: Feature[]) {
    this.#core = core;
    this.#judge = judge;
    this.#features = features;
  }

  /** `planned` runs inside the transaction, once the plan is complete. */
  async plan(turn: Turn, author: Speaker, planned: () => void): Promise<void> {
    const { plan, inputs } = turn;
    const { store } = this.#core;
    const followsUp = isFollowUp(inputs[0]);
    if (followsUp && !(await hasAllowance(store, plan.trail))) await turn.commit(() => this.#runDry(turn));

    const considerations: Consideration[] = [];
    for (const feature of this.#features) {
      const consideration = plan.halt ? undefined : await feature.consider?.(turn, author);
      if (consideration) considerations.push(consideration);
    }
    if (!plan.halt) plan.verdict = inputs[0].verdict ?? (await this.#ask(turn, considerations));

    await turn.commit(async () => {
      if (followsUp && !plan.halt && !(await chargeAllowance(store, plan.trail))) await this.#runDry(turn);
      for (const { decide } of considerations) if (!plan.halt) await decide?.(plan.verdict);
      if (!plan.halt) plan.agent ??= turn.conversation.host ?? undefined;
      planned();
    });
  }

  async #ask(turn: Turn, considerations: Consideration[]): Promise<Verdict> {
    const questions: Questions = Object.assign({}, ...considerations.map((each) => each.questions));
    if (considerations.some((each) => each.settled) || Object.keys(questions).length === 0) return {};
    const { conversation, trace, signal, inputs } = turn;
    const [, previous] = await this.#core.turns.recent(conversation.id, 2);
    const enclosed = inputs.flatMap((input) => input.enclosures ?? []).map(({ text }) => text);
    const verdict = await this.#judge.ask(
      { message: wordsOf(turn), enclosed: enclosed.join("\n"), lastReply: previous?.trace?.outcome?.answer, questions },
      {
        agent: turn.plan.agent ?? conversation.host ?? "",
        ...bookIn(trace, "judge"),
      },
      signal,
    );
    signal.throwIfAborted();
    return verdict;
  }

  #runDry(turn: Turn): Promise<void> {
    turn.plan.halt = { reason: ALLOWANCE_SPENT, shown: false };
    return sayAllowanceSpent(this.#core, turn);
  }
}
