import { z } from "zod";
import { tierOfTool } from "../../config/tool-tiers.ts";
import { reaches } from "../../lib/access.ts";
import { untilAborted } from "../../lib/async.ts";
import { schemaOf } from "../../lib/json-schema.ts";
import { explain } from "../../lib/problem.ts";
import { code } from "../../lib/text/fence.ts";
import { abridge, brief } from "../../lib/text/words.ts";
import { OUTCOME_UNKNOWN, PRIVATE_RESULT, type ToolOutcome, type ToolRequest, type ToolSpec } from "../../pi/tools.ts";
import { roomIn } from "../../pi/window.ts";
import { isPassing } from "../../store/faults.ts";
import type { Core } from "../core.ts";
import type { Call, CheckedCall, Feature, TurnTool } from "../feature.ts";
import { defuse } from "../inbox/envelope.ts";
import { LeaseLost } from "../jobs/supervisor.ts";
import { callKey, Journal } from "../records/journal.ts";
import type { Attempt, Step } from "../records/turn.ts";
import { steeringOf } from "./steering.ts";
import { toolsOf, whyMissing } from "./tool-access.ts";

/** Kept free for the line with which a tool says how to read on. */
const LAST_LINE = 150;
const LONGEST_SUBJECT = 80;
const STEERED: ToolOutcome = {
  text: "This call was not run, because the person has written again. Read their message, then decide anew.",
  failed: true,
  skipped: true,
};

const WITHHELD = "The call was made, but its result is withheld.";

interface Watcher {
  calling(step: Step, isRunning: boolean): void;
  /** A call has got its result, which it did not have before. */
  ended(): Promise<void>;
}

/** The tools of one attempt: it checks each call, lets the guards see it, and runs it once at most. */
export class Toolbox {
  readonly #core: Core;
  readonly #features: Feature[];
  readonly #attempt: Attempt;
  readonly #tools: TurnTool[];
  /** With those that the person's tier does not reach. */
  readonly #ofAnyTier: TurnTool[];
  readonly #journal: Journal;
  readonly #watcher: Watcher;
  /** Up to when the time of calls is booked, so that those which overlap count once. */
  #bookedUntil = 0;
  /** The agent's tools that the person's tier does not reach. */
  readonly hidden: string[];

  private constructor(core: Core, features: Feature[], attempt: Attempt, tools: TurnTool[], watcher: Watcher) {
    const { within = [], beyond = [] } = Object.groupBy(tools, (tool) =>
      attempt.turn.subagent || reaches(attempt.person.tier, tierOfTool(tool, core.config.toolTiers))
        ? "within"
        : "beyond",
    );
    this.#core = core;
    this.#features = features;
    this.#attempt = attempt;
    this.#tools = within;
    this.#ofAnyTier = tools;
    this.hidden = beyond.map(({ name }) => name);
    this.#watcher = watcher;
    this.#journal = new Journal(core.store);
  }

  static async open(core: Core, features: Feature[], attempt: Attempt, watcher: Watcher): Promise<Toolbox> {
    return new Toolbox(
      core,
      features,
      attempt,
      await toolsOf(features, attempt, attempt.turn.subagent ? {} : await core.team.agent(attempt.agent)),
      watcher,
    );
  }

  get declarations(): ToolSpec[] {
    return this.#tools.map(({ name, description, schema, parameters, everyday, aliases, readOnly }) => ({
      name,
      description,
      everyday,
      aliases,
      readOnly,
      schema: schema ?? schemaOf(parameters),
    }));
  }

  /** A call of a tool that the agent lacks counts as private, since it may have been meant for one that is. */
  async isPrivate({ name, args }: Pick<ToolRequest, "name" | "args">): Promise<boolean> {
    const tool = this.#ofAnyTier.find((each) => each.name === name);
    if (typeof tool?.private !== "function") return !tool || tool.private === true;
    const parsed = tool.parameters.safeParse(args);
    return !parsed.success || tool.private(parsed.data, this.#attempt);
  }

  /** A call that has its go-ahead passes the guards, and is checked in every other way. */
  async call(request: ToolRequest, { approved = false } = {}): Promise<ToolOutcome> {
    const { store, revisions } = this.#core;
    const { turn } = this.#attempt;
    const key = callKey(turn.id, request.key);
    const known = await this.#journal.outcomeOf(key);
    if (known) return known;
    turn.signal.throwIfAborted();
    if (!approved && (await this.#isSteered())) return STEERED;

    const room = request.room ?? roomIn(this.#attempt.choice.model.contextWindow);
    let isPrivate = await this.isPrivate(request);
    const record = (result: string | ToolOutcome): Promise<ToolOutcome> => this.#record(key, result, room, isPrivate);
    let committed: { outcome: ToolOutcome; result: string | ToolOutcome } | undefined;
    /** Set once the tool runs, if a feature is to see its result before the model does. */
    let unfiltered: CheckedCall | undefined;
    const commit: Call["commit"] = (work) =>
      turn.commit(async () => {
        // A tool that did not notice a Stop must not take effect after it.
        turn.signal.throwIfAborted();
        const result = await revisions.during(turn.id, work);
        // A crash before the filters have run must not let the model read what they would have taken out.
        const outcome = await record(unfiltered ? withheld(result) : result);
        store.afterCommit(() => {
          committed = { outcome, result };
        });
        return result;
      });
    const began = performance.now();
    const call = { ...this.#attempt, key, approved, room: room - LAST_LINE, signal: turn.signal, commit };
    let result = await this.#run(call, request, (checked) => {
      isPrivate ||= checked.isPrivate;
      if (this.#features.some(({ filterResult }) => filterResult)) unfiltered = checked;
    });
    if (unfiltered) result = await this.#filter(call, unfiltered, committed?.result ?? result);
    const ended = performance.now();
    turn.trace.ms.tools += ended - Math.max(began, this.#bookedUntil);
    this.#bookedUntil = ended;
    const stored = unfiltered ? undefined : committed?.outcome;
    const outcome = stored ?? (await turn.commit(() => record(result)));
    await this.#watcher.ended();
    return outcome;
  }

  async #run(call: Call, request: ToolRequest, onRun: (checked: CheckedCall) => void): Promise<string | ToolOutcome> {
    const { turn, signal, key, approved } = call;
    const step: Step = { name: request.name, result: "held" };
    turn.trace.tools.push(step);
    try {
      const checked = await this.#beforeCall(call, await this.#check(request));
      if (!checked)
        throw new Error(
          await whyMissing(this.#core, this.#features, this.#attempt, { written: request.name, usable: this.#tools }),
        );
      const { readOnly, effects } = checked.tool;
      Object.assign(step, { words: this.#wordsFor(checked), changes: readOnly ? "nothing" : "records", ...effects });
      const held = approved ? undefined : await this.#guard(call, checked, request);
      if (held) return held;
      // A tool that is handed an aborted signal never hears it fire.
      signal.throwIfAborted();
      step.result = "ran";
      step.lasting = (await checked.tool.lasting?.(checked.args)) || undefined;
      this.#watcher.calling(step, true);
      await turn.commit(() => this.#journal.begin(key));
      await this.#core.store.flush();
      signal.throwIfAborted();
      request.onRunning?.();
      onRun(checked);
      const result = await untilAborted(Promise.resolve(checked.tool.run(checked.args, call)), signal);
      if (typeof result !== "string" && result.failed) step.result = "failed";
      return typeof result === "string" ? result : await this.#afterCall(call, checked, result);
    } catch (error) {
      // No result is stored for a call that was cut off, so its outcome stays unknown.
      if (signal.aborted) throw new Error(OUTCOME_UNKNOWN, { cause: error });
      if (error instanceof LeaseLost || isPassing(error)) throw error;
      step.result = "failed";
      return { text: explain(error), failed: true };
    } finally {
      this.#watcher.calling(step, false);
    }
  }

  async #isSteered(): Promise<boolean> {
    return (await steeringOf(this.#core, this.#attempt.turn)).length > 0;
  }

  /** Undefined if it has no such tool. */
  async #check({ name, args: given }: { name: string; args: unknown }): Promise<CheckedCall | undefined> {
    const tool = this.#tools.find((each) => each.name === name);
    if (!tool) return undefined;
    const parsed = tool.parameters.safeParse(given);
    if (!parsed.success) throw new Error(`Refused, and nothing was changed:\n${z.prettifyError(parsed.error)}`);
    return { tool, given, args: parsed.data, isPrivate: await this.isPrivate({ name, args: given }) };
  }

  async #beforeCall(call: Call, asked: CheckedCall | undefined): Promise<CheckedCall | undefined> {
    let checked = asked;
    for (const { beforeCall } of this.#features) {
      if (!checked || !beforeCall) continue;
      const args = await beforeCall(call, checked);
      if (!call.approved && args !== checked.given) checked = await this.#check({ name: checked.tool.name, args });
    }
    return checked;
  }

  async #filter(call: Call, checked: CheckedCall, result: string | ToolOutcome): Promise<ToolOutcome> {
    let outcome = typeof result === "string" ? { text: result } : result;
    try {
      for (const { filterResult } of this.#features)
        outcome = (await filterResult?.(call, checked, outcome)) ?? outcome;
      return outcome;
    } catch (error) {
      return withheld(result, explain(error));
    }
  }

  #wordsFor({ tool, args, isPrivate }: CheckedCall): string | undefined {
    const [verb, subject] = tool.step?.(args) ?? [];
    // Masked before it is cut, which could leave half a secret.
    return subject && !isPrivate ? `${verb} ${code(brief(this.#core.secrets.redact(subject), LONGEST_SUBJECT))}` : verb;
  }

  async #guard(call: Call, checked: CheckedCall, { later, beside }: ToolRequest): Promise<ToolOutcome | undefined> {
    // A later call could not share a card, since `beforeCall` has yet to settle its arguments.
    const sharing = this.#features.some(({ beforeCall }) => beforeCall) ? [] : later;
    const following = await Promise.all(sharing.map((each) => this.#check(each).catch(() => undefined)));
    // What a guard stores, such as a card, waits for the calls beside it: they may yet mark the turn as untrusted, and
    // the person may write meanwhile.
    const commit: Call["commit"] = async <Result extends string | ToolOutcome>(work: () => Promise<Result>) =>
      (await beside) && (await this.#isSteered()) ? (STEERED as Result) : call.commit(work);
    for (const feature of this.#features) {
      const outcome = await feature.guard?.({ ...call, commit }, checked, following);
      if (outcome) return outcome;
    }
    return undefined;
  }

  async #afterCall(call: Call, checked: CheckedCall, result: ToolOutcome): Promise<ToolOutcome> {
    let outcome = result;
    for (const { afterCall } of this.#features) outcome = (await afterCall?.(call, checked, outcome)) ?? outcome;
    return outcome;
  }

  async #record(key: string, result: string | ToolOutcome, room: number, isPrivate: boolean): Promise<ToolOutcome> {
    const { secrets } = this.#core;
    const raw: ToolOutcome = typeof result === "string" ? { text: result } : result;
    const text = abridge(secrets.redact(raw.enveloped ? raw.text : defuse(raw.text)), room) || "Done.";
    // A reminder goes into a summary, which every speaker's turn reads.
    const outcome = isPrivate ? { ...raw, text: PRIVATE_RESULT, private: text, reminder: undefined } : { ...raw, text };
    await this.#journal.end(key, outcome);
    return outcome;
  }
}

function withheld(result: string | ToolOutcome, why = ""): ToolOutcome {
  return { text: `${WITHHELD} ${why}`.trim(), failed: true, ends: typeof result !== "string" && result.ends };
}
