// A turn is planned in three phases: features ask, then decide who answers, then may veto. Only this file writes a plan.
import type { Speaker } from "../../lib/access.ts";
import { lazy } from "../../lib/async.ts";
import { SILENCE } from "../../pi/reply-text.ts";
import { ALLOWANCE_SPENT, chargeAllowance, hasAllowance, sayAllowanceSpent } from "../allowance.ts";
import { resumedContext } from "../cards.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { anyMarked } from "../inbox/distrust.ts";
import { distrusted, type Input, isUntrustedMessage } from "../inbox/input.ts";
import type { Verdict } from "../judge/question.ts";
import { LEVEL_QUESTION } from "../models/level-question.ts";
import { type Halt, type Plan, type Turn, wordsOf } from "../records/turn.ts";
import { archivedReason } from "../team/rules.ts";
import type { Consideration, Decision } from "../turn-hooks.ts";
import { billingOf } from "./billing.ts";

const ALLOWANCE_HALT: Halt = { reason: ALLOWANCE_SPENT, shown: false };
const MAY_SKIP = `Nobody is waiting for this. If there is nothing worth saying, answer exactly ${SILENCE}`;

/** What the input settles by itself. */
export function draftPlan({ kind, agent, person, context, card, approves = false }: Input): Plan {
  const { maySkip } = context;
  const pressed = kind === "choice" && card ? { id: card, approved: approves } : undefined;
  return { agent, person, context, card: pressed, verdict: {}, maySkip, notes: maySkip ? [MAY_SKIP] : [] };
}

export class Planner {
  readonly #core: Core<"chat" | "turns" | "team" | "models">;
  readonly #features: Feature[];
  readonly #onLevelAlone: (agent: string) => void;

  /** `onLevelAlone` is called as the request to the judge leaves, if its answer can change nothing but the level. */
  constructor(
    core: Core<"chat" | "turns" | "team" | "models">,
    features: Feature[],
    onLevelAlone: (agent: string) => void,
  ) {
    this.#onLevelAlone = onLevelAlone;
    this.#core = core;
    this.#features = features;
  }

  /** Asks and decides. */
  async plan(turn: Turn, author: Speaker): Promise<void> {
    const { store } = this.#core;
    const { plan: draft, inputs } = turn;
    const followsUp = this.#core.inputKinds[inputs[0].kind]?.followsUp;
    const runDry = (): Promise<void> => {
      turn.adopt({ ...turn.plan, halt: ALLOWANCE_HALT });
      return sayAllowanceSpent(this.#core, turn);
    };
    if (followsUp && !(await hasAllowance(store, turn))) return turn.commit(runDry);

    const considerations: Consideration[] = [];
    for (const feature of this.#features) considerations.push((await feature.consider?.(turn, author)) ?? {});
    // A veto that no verdict could lift is looked for first, to spare the judge's call.
    const mayAnswerCard = considerations.some(({ answer }) => answer);
    const halt = mayAnswerCard ? undefined : await this.#firstVeto(turn);
    if (halt) return turn.commit(async () => turn.adopt({ ...draft, halt }));
    const verdict = inputs[0].verdict ?? (await this.#askJudge(turn, considerations));

    await turn.commit(async () => {
      if (followsUp && !(await chargeAllowance(store, turn))) return runDry();
      const plan = await this.#decide({ ...draft, verdict }, turn, author, considerations);
      const isVetted = !mayAnswerCard && plan.agent === (draft.agent ?? turn.conversation.host);
      turn.adopt({ ...plan, awaitsVeto: isVetted || plan.halt ? undefined : true });
    });
  }

  /** The last phase. A veto may ask the chat, so it cannot share the transaction in which the plan was decided. */
  async vet(turn: Turn): Promise<void> {
    const halt = await this.#firstVeto(turn);
    await turn.commit(async () => turn.adopt({ ...turn.plan, halt, awaitsVeto: undefined }));
  }

  async #askJudge(turn: Turn, considerations: Consideration[]): Promise<Verdict> {
    const questions = considerations.flatMap((each) => each.questions ?? []);
    if (considerations.some((each) => each.settled) || questions.length === 0) return {};
    const { conversation, signal, inputs, plan } = turn;
    const [, previous] = await this.#core.turns.recent(conversation.id, 2);
    const enclosed = inputs.flatMap((input) => input.enclosures ?? []).map(({ text }) => text);
    const agent = plan.agent ?? conversation.host ?? "";
    const mayAnswerCard = considerations.some(({ answer }) => answer);
    const isLevelAlone = agent && !mayAnswerCard && questions.every((question) => question === LEVEL_QUESTION);
    // The judge's request may be sent twice.
    const admitted = isLevelAlone ? lazy(async () => this.#onLevelAlone(agent)) : undefined;
    const verdict = await this.#core.judge.ask(
      { message: wordsOf(turn), enclosed: enclosed.join("\n"), lastReply: previous?.trace?.outcome?.answer, questions },
      { ...billingOf(turn, "judge", agent), admitted },
      signal,
    );
    signal.throwIfAborted();
    return verdict;
  }

  async #decide(draft: Plan, turn: Turn, author: Speaker, considerations: Consideration[]): Promise<Plan> {
    let plan = await this.#answerCard(draft, author, considerations);
    const repliedTo = turn.inputs.flatMap(({ replyTo }) => replyTo ?? []);
    if (turn.inputs.some(isUntrustedMessage) || (await anyMarked(this.#core.store, repliedTo)))
      plan = { ...plan, context: distrusted(plan.context) };
    const decisions: Decision[] = [];
    for (const { decide } of considerations) decisions.push((await decide?.(plan)) ?? {});
    const decided: Plan = Object.assign({}, plan, ...decisions);
    return {
      ...decided,
      agent: decided.halt ? plan.agent : (decided.agent ?? turn.conversation.host ?? undefined),
      notes: [plan, ...decisions].flatMap(({ notes }) => notes ?? []),
      reasons: decisions.flatMap(({ reasons }) => reasons ?? []),
    };
  }

  /** Typed words settle a card as its button would, and their turn stands in for the one that the button starts. */
  async #answerCard(plan: Plan, author: Speaker, considerations: Consideration[]): Promise<Plan> {
    for (const { answer } of considerations) {
      const { card, value = "" } = (await answer?.(plan.verdict)) ?? {};
      if (!card) continue;
      const settlement = await this.#core.cards.answer(card.id, value, author, "typed");
      if (typeof settlement === "string") return { ...plan, notes: [`This message has run nothing. ${settlement}`] };
      const { approves: approved = false } = settlement;
      const context = { ...resumedContext(card, plan.context.requestId, plan.context.began), ...settlement.context };
      // An owner's yes lends nobody the owner's tier.
      return {
        ...plan,
        agent: card.agent,
        context,
        notes: [...plan.notes, ...(settlement.note ? [settlement.note] : [])],
        person: approved ? card.person : plan.person,
        card: { id: card.id, approved },
      };
    }
    return plan;
  }

  async #firstVeto(turn: Turn): Promise<Halt | undefined> {
    const { conversation, plan } = turn;
    for (const name of new Set([conversation.host, plan.agent])) {
      if (!name || !(await this.#core.team.find(name))?.archived) continue;
      return { reason: archivedReason(name), shown: plan.card !== undefined };
    }
    for (const feature of this.#features) {
      const halt = await feature.veto?.(turn);
      if (halt) return halt;
    }
    return undefined;
  }
}
