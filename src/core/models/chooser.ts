import { tierOfTool } from "../../config/tool-tiers.ts";
import { reaches, type Speaker } from "../../lib/access.ts";
import { LEVELS, type Level } from "../../lib/levels.ts";
import { MINUTE } from "../../lib/time.ts";
import type { WarmCache } from "../../pi/cache.ts";
import { type Failure, isOutage } from "../../pi/failure.ts";
import { whyUnusable } from "../../pi/logins.ts";
import type { ModelInfo, Models } from "../../pi/models.ts";
import type { Basics } from "../../store/basics.ts";
import type { Session } from "../records/sessions.ts";
import type { Choice, Turn } from "../records/turn.ts";
import type { Agent } from "../team/member.ts";
import type { Team } from "../team/team.ts";
import { fastApplies, THINK, whyNotAloud } from "./capabilities.ts";
import { type Claims, chooseEffort, effortWords, isOpen, readEffort } from "./effort.ts";
import type { Route, Routes } from "./routes.ts";

/** What stands in for every agent's own setting, in this process only. */
export interface RunSettings {
  /** A word of /effort. */
  effort?: string;
  externalThinking?: boolean;
}

interface Parts extends Pick<Basics, "config" | "clock">, RunSettings {
  team: Team;
  models: Models;
  routes: Routes;
}

export interface Choices {
  first: Choice;
  /** What to try after a failure, if anything. It runs out. */
  after(failed: Choice, failure: Failure): Choice | undefined;
}

/** After an outage, turns go straight to a fallback for this long. */
const REST = MINUTE;
const RETRY = "/roundtable retry";
const FORCING_REFUSED = /tool.?choice|forced? tool|function.?calling/i;

/** Which model a turn runs on, and how it thinks. */
export class Chooser {
  readonly #parts: Parts;
  readonly #restsUntil = new Map<string, number>();
  /** Models whose provider has refused a forced tool call. */
  readonly #unforceable = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** The model that an agent is meant to use in a conversation. */
  async intended(agent: Agent, conversation: string): Promise<{ ref: string; by: string; route?: Route }> {
    if (agent.model) return { ref: agent.model, by: "the agent's setting" };
    const route = await this.#parts.routes.of(conversation);
    if (route) return { ref: route.model, by: `the ${route.size} tier`, route };
    return { ref: this.#parts.config.model, by: "the config" };
  }

  /** What the agent's next turn may start on: one model, or each tier's while the conversation has yet to be classed. */
  async prospects(agent: Agent, conversation: string): Promise<{ model: ModelInfo; route?: Route }[]> {
    const { config, models, routes } = this.#parts;
    const possible = agent.model ? [undefined] : await routes.possible(conversation);
    return possible.flatMap((route) => {
      const ref = agent.model ?? route?.model ?? config.model;
      const model = this.#lineUp(ref)[0] ?? models.find(ref);
      return model ? [{ model, route }] : [];
    });
  }

  /** Whether the judge has a say in the level of the agent's next turn. */
  async needsJudge(agent: Agent, conversation: string, previous?: Level): Promise<boolean> {
    for (const { model, route } of await this.prospects(agent, conversation)) {
      const claims = this.#claims(agent, model, route, this.whyPaused(agent, model));
      if (isOpen(model, { ...claims, pinned: await this.pinOf(model.ref), previous })) return true;
    }
    return false;
  }

  /** The level that the config has written after a model, or after a pattern that it matches. */
  async pinOf(ref: string): Promise<Level | undefined> {
    const { config, models } = this.#parts;
    return config.pins[ref] ?? models.pinnedBy(config.enabledModels ?? [], ref);
  }

  /** The agent's setting for visible thinking, as this run has it. */
  visibleThinking({ visibleThinking }: Agent): NonNullable<Agent["visibleThinking"]> {
    const { on = false, mode = "hard" } = visibleThinking ?? {};
    return { on: on || this.#parts.externalThinking === true, mode };
  }

  /** What keeps the agent's own effort from applying, if anything does. */
  overruledBy(agent: Agent, model: ModelInfo): string | undefined {
    if (this.visibleThinking(agent).on && !this.whyPaused(agent, model)) return "visible thinking";
    return this.#parts.effort && `--effort ${this.#parts.effort}`;
  }

  /** Why visible thinking is not in force for an agent that has it on. */
  whyPaused(agent: Agent, model: ModelInfo, person?: Speaker): string | undefined {
    if (!this.visibleThinking(agent).on) return undefined;
    const needed = tierOfTool({ name: THINK, tier: "member" }, this.#parts.config.toolTiers);
    if (person && !reaches(person.tier, needed)) return `toolTiers keeps ${THINK} from this person`;
    const unforceable = this.visibleThinking(agent).mode === "hard" && this.#unforceable.has(model.ref);
    return unforceable ? `${model.ref} refuses a forced tool call` : whyNotAloud(agent, model);
  }

  /** Throws when no model can run. */
  async choose(turn: Turn, session: Session, person?: Speaker, warm?: WarmCache): Promise<Choices> {
    const { clock, team, models } = this.#parts;
    const own = await team.agent(session.agent);
    const agent = turn.subagent ? { ...own, model: turn.subagent.model, fast: false } : own;
    const { once } = turn.inputs[0];
    const intended = await this.intended(agent, turn.conversation.id);
    const instead = once?.model ? { ref: once.model, by: RETRY } : turn.plan.model;
    const { ref, by, route } = instead ? { ...instead, route: undefined } : intended;
    // Someone may have signed in, or mended models.json, since they were last read.
    if (!models.usable(ref)) await models.reload();
    const previous = session.state.level;
    const [first, ...untried] = await this.#prepared(ref);
    if (!first) throw whyUnusable(models, ref);
    const pins = new Map<string, Level | undefined>();
    for (const model of [first, ...untried]) pins.set(model.ref, await this.pinOf(model.ref));

    const on = (model: ModelInfo): Choice => {
      const paused = this.whyPaused(agent, model, person);
      const cache = warm?.model === model.ref && models.isBilled(model.provider, model.price) ? warm : undefined;
      const judged = turn.plan.verdict.thinking;
      const fixed = once?.level ?? turn.subagent?.thinking;
      const asked = fixed && { thinksAloud: false, fixed, fixedBy: once ? RETRY : "the config" };
      const pinned = pins.get(model.ref);
      const claims = { ...this.#claims(agent, model, route, paused), pinned, judged, previous, cache, ...asked };
      const fallback = model.ref !== ref;
      return {
        model,
        ...chooseEffort(model, claims),
        ...(asked && { wanted: undefined }),
        modelBy: fallback ? `fallbackModels, since ${ref} failed` : by,
        fallback,
        hasFallback: untried.length > 0,
        fast: agent.fast && fastApplies(model),
        thinksAloud: claims.thinksAloud,
        forceTool: claims.thinksAloud && this.visibleThinking(agent).mode === "hard" ? THINK : undefined,
        paused,
      };
    };
    return {
      first: on(first),
      after: ({ model, forceTool }, failure) => {
        if (forceTool && FORCING_REFUSED.test(failure.error)) {
          this.#unforceable.add(model.ref);
          return on(model);
        }
        if (!isOutage(failure)) return undefined;
        this.#restsUntil.set(model.ref, clock() + Math.max(REST, failure.retryAfterMs ?? 0));
        const next = untried.shift();
        return next && on(next);
      },
    };
  }

  /** The line-up from the first model whose server gives it a window to work in. Throws if none does. */
  async #prepared(ref: string): Promise<ModelInfo[]> {
    const { models } = this.#parts;
    const lineUp = this.#lineUp(ref);
    for (const [index, model] of lineUp.entries()) {
      try {
        await models.prepare(model.ref);
        return [models.find(model.ref) ?? model, ...lineUp.slice(index + 1)];
      } catch (error) {
        if (model.ref === ref || index === lineUp.length - 1) throw error;
      }
    }
    return [];
  }

  /** A model and its fallbacks, in the order to try them: those that have just failed come last. */
  #lineUp(ref: string): ModelInfo[] {
    const { config, clock, models } = this.#parts;
    const usable = [...new Set([ref, ...config.fallbackModels])].flatMap((each) => models.usable(each) ?? []);
    const rests = (model: ModelInfo): boolean => clock() < (this.#restsUntil.get(model.ref) ?? 0);
    return [...usable.filter((model) => !rests(model)), ...usable.filter(rests)];
  }

  #claims(agent: Agent, model: ModelInfo, route: Route | undefined, paused: string | undefined): Claims {
    const { config } = this.#parts;
    return {
      thinksAloud: this.visibleThinking(agent).on && !paused,
      fixed: this.#fixedEffort(agent, model),
      fixedBy: this.#parts.effort ? "--effort" : "the agent's setting",
      routed: route?.thinking,
      threshold: config.judge.threshold,
      perModel: config.pi.modelThinkingLevels[model.ref],
      configured: config.thinking,
    };
  }

  #fixedEffort(agent: Agent, model: ModelInfo): Claims["fixed"] {
    const word = this.#parts.effort;
    if (!word) return agent.thinking;
    // The word was checked against the coordinator's model. On another, a level is fitted as usual.
    if (!effortWords(model).includes(word)) return LEVELS.find((level) => level === word);
    const effort = readEffort(model, word);
    return effort === "auto" ? undefined : effort;
  }
}
