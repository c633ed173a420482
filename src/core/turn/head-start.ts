// While a slow judge picks the level, the agent's first request goes out at the previous one. It is built on copies that
// are thrown away, and the real attempt takes over its answer only if it would have sent the very same request.
import type { Speaker } from "../../lib/access.ts";
import type { Level } from "../../lib/levels.ts";
import { NO_SPEND } from "../../lib/meter.ts";
import type { EarlyRequest } from "../../pi/early-request.ts";
import { SERVED } from "../chat/conversations.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import type { Session } from "../records/sessions.ts";
import type { Attempt, Turn } from "../records/turn.ts";
import { isGroup } from "../team/member.ts";
import { billingOf } from "./billing.ts";
import { briefingOf } from "./briefing.ts";
import { Toolbox } from "./toolbox.ts";

declare module "../records/sessions.ts" {
  interface SessionState {
    /** Rises when the previous level would have been a wrong guess, and falls when it would have been right. */
    misses?: number;
  }
}

const MOST_WASTED_USD = 0.05;
/** A miss counts 2 and a hit -1, so two misses in three turns stop the guessing. */
const MISS = 2;
const TOO_MANY_MISSES = 3;
const MOST_MISSES = 8;

export class HeadStart {
  readonly #core: Core;
  readonly #features: Feature[];
  readonly #turn: Turn;
  #guess: { level: Level; session: number } | undefined;
  #early: EarlyRequest | undefined;
  #isLate = false;

  constructor(core: Core, features: Feature[], turn: Turn) {
    this.#core = core;
    this.#features = features;
    this.#turn = turn;
  }

  /** Call it as the judge is asked for the level alone. The turn never waits for it, nor fails by it. */
  begin(agent: string, person: Speaker): void {
    const { config, judge, log } = this.#core;
    if (!config.judge.headStart || config.limits.modelCalls === 1 || !judge.isSlow) return;
    this.#send(agent, person).catch((error: unknown) => log.debug({ err: error }, "a turn got no head start"));
  }

  /** The plan is made, so a request that has yet to go out would gain nothing. */
  close(): void {
    this.#isLate = true;
  }

  get early(): EarlyRequest | undefined {
    return this.#early;
  }

  /** Drops a request that nothing claimed, and keeps the score in the turn's session, guess or no guess. */
  async end(session: Session | undefined): Promise<void> {
    this.close();
    const early = this.#early;
    await early?.drop();
    if (!this.#guess || session?.id !== this.#guess.session) return;
    const { state } = session;
    const held = state.level === this.#guess.level;
    // A request that differs at the same level, as with a plugin's prompt that tells the time, will differ again.
    const hasDrifted = held && early && !early.isClaimed && this.#turn.steering.length === 0;
    const misses = (state.misses ?? 0) + (held ? -1 : MISS);
    state.misses = hasDrifted ? MOST_MISSES : Math.min(Math.max(misses, 0), MOST_MISSES);
  }

  async #send(agent: string, person: Speaker): Promise<void> {
    const core = this.#core;
    const { team, sessions, chooser, engine, ledger } = core;
    const { id, conversation, inputs, signal } = this.#turn;
    if (!conversation.host || inputs[0].kind !== "message" || conversation.opener === SERVED) return;
    if (!(await team.isOpenTo(person, agent))) return;
    if (isGroup(await team.lookUp(conversation.host))) return;
    const [session] = await sessions.live(conversation.id, agent);
    if (!session?.state.level || this.#isLate) return;
    this.#guess = { level: session.state.level, session: session.id };
    if ((session.state.misses ?? 0) >= TOO_MANY_MISSES) return;

    const turn = rehearsalOf(this.#turn, agent);
    const transcript = await sessions.transcript(session, id);
    const warm = engine.warmCache(transcript);
    const { first: choice } = await chooser.choose(turn, session, person, warm);
    const { ref, price, provider } = choice.model;
    // A model with no price is on a person's own server, which may take one call at a time.
    if (price.input + price.output === 0) return;
    const attempt: Attempt = { turn, agent, person, session, choice };
    const toolbox = await Toolbox.open(core, this.#features, attempt);
    const briefing = await briefingOf(core, this.#features, attempt, toolbox, person, refuse);
    const request = await engine.firstRequest({ ...briefing, transcript, callTool: refuse });
    if (!request || this.#isLate || !ledger.hasFreeSlot(provider)) return;
    const saved = warm?.model === ref ? warm.savesUsd : 0;
    const usd = Math.max(0, (request.tokens * price.input) / 1e6 - saved);
    if (usd > MOST_WASTED_USD) return;
    const estimate = { ...NO_SPEND, input: request.tokens, usd };
    this.#early = engine.sendEarly({ ...request, estimate }, billingOf(this.#turn, "agent", agent), signal);
  }
}

/** The turn as it would be planned with no verdict. Nothing that is done to it lasts. */
function rehearsalOf(turn: Turn, agent: string): Turn {
  return {
    ...turn,
    plan: { ...turn.plan, agent },
    trace: structuredClone(turn.trace),
    distrust() {},
    commit: async <T>() => undefined as T,
  };
}

function refuse(): never {
  throw new Error("No tool runs before the verdict.");
}
