import { z } from "zod";
import { tierOfTool } from "../../config/tool-tiers.ts";
import { reaches } from "../../lib/access.ts";
import { untilAborted } from "../../lib/async.ts";
import { schemaOf } from "../../lib/json-schema.ts";
import { memoize } from "../../lib/memoize.ts";
import { explain } from "../../lib/problem.ts";
import { code } from "../../lib/text/fence.ts";
import { abridge, brief } from "../../lib/text/words.ts";
import { readArguments } from "../../pi/arguments.ts";
import {
  OUTCOME_UNKNOWN,
  PRIVATE_RESULT,
  type ToolCall,
  type ToolOutcome,
  type ToolRequest,
  type ToolSpec,
} from "../../pi/tools.ts";
import { roomIn } from "../../pi/window.ts";
import { isPassing } from "../../store/faults.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { defuse } from "../inbox/envelope.ts";
import { LeaseLost } from "../jobs/supervisor.ts";
import { callKey, Journal } from "../records/journal.ts";
import type { Attempt, Step } from "../records/turn.ts";
import type { Call, CheckedCall, TurnTool } from "../tool.ts";
import { steeringOf } from "./steering.ts";
import { toolsOf, whyMissing } from "./tool-access.ts";

/** Kept free for the line with which a tool says how to read on. */
const LAST_LINE = 150;
const LONGEST_SUBJECT = 80;
const WITHHELD = "The call was made, but its result is withheld.";
const STEERED: ToolOutcome = {
  text: "This call was not run, because whoever asked has written again. Read their message, then decide anew.",
  failed: true,
  skipped: true,
};

type OnStep = (step: Step, isRunning: boolean) => void;

/** A call's arguments do not fit its tool. */
class Misfit extends Error {}

/** The tools of one attempt: it checks each call, lets the guards see it, and runs it once at most. */
export class Toolbox {
  readonly #core: Core<"chat" | "turns" | "team">;
  readonly #features: Feature[];
  readonly #attempt: Attempt;
  /** With those that the person's tier does not reach. */
  readonly #all: TurnTool[];
  readonly #journal: Journal;
  readonly #onStep: OnStep;
  /** Up to when the time of calls is booked, so that those which overlap count once. */
  #bookedUntil = 0;

  private constructor(
    core: Core<"chat" | "turns" | "team">,
    features: Feature[],
    attempt: Attempt,
    tools: TurnTool[],
    onStep: OnStep,
  ) {
    this.#core = core;
    this.#features = features;
    this.#attempt = attempt;
    this.#all = tools;
    this.#onStep = onStep;
    this.#journal = new Journal(core.store);
  }

  static async open(
    core: Core<"chat" | "turns" | "team">,
    features: Feature[],
    attempt: Attempt,
    onStep: OnStep = () => {},
  ): Promise<Toolbox> {
    const agent = attempt.turn.subagent ? {} : await core.team.agent(attempt.agent);
    return new Toolbox(core, features, attempt, await toolsOf(core.config, features, attempt, agent), onStep);
  }

  get #usable(): TurnTool[] {
    const { turn, person } = this.#attempt;
    const { toolTiers } = this.#core.config;
    return this.#all.filter((tool) => turn.subagent || reaches(person.tier, tierOfTool(tool, toolTiers)));
  }

  get declarations(): ToolSpec[] {
    return this.#usable.map(specOf);
  }

  /** The names of the agent's tools that the person's tier does not reach. */
  get hidden(): string[] {
    const usable = this.#usable;
    return this.#all.flatMap((tool) => (usable.includes(tool) ? [] : tool.name));
  }

  /** A call of a tool that the agent lacks counts as private, since it may have been meant for one that is. */
  async isPrivate(call: ToolCall): Promise<boolean> {
    const tool = this.#all.find(({ name }) => name === call.name);
    if (typeof tool?.private !== "function") return !tool || tool.private === true;
    return (await this.#check(call).catch(() => undefined))?.isPrivate ?? true;
  }

  /** A call that is `approved` passes the guards, and is checked in every other way. */
  async call(request: ToolRequest, approved = false): Promise<ToolOutcome> {
    const { store, revisions, turns } = this.#core;
    const { turn, choice } = this.#attempt;
    const key = callKey(turn.id, request.key);
    await turn.crashes.count();
    const known = await this.#journal.outcomeOf(key);
    if (known) return known;
    turn.signal.throwIfAborted();
    if (!approved && (await this.#isSteered())) return STEERED;

    const room = request.room ?? roomIn(choice.model.contextWindow);
    let isPrivate = await this.isPrivate(request.call);
    const record = (result: ToolOutcome): Promise<ToolOutcome> =>
      turn.crashes.forgive().then(() => this.#record(key, result, room, isPrivate));
    let committed: { outcome: ToolOutcome; result: ToolOutcome } | undefined;
    /** Set once the tool runs, if a feature is to see its result before the model does. */
    let unfiltered: CheckedCall | undefined;
    const commit: Call["commit"] = (work) =>
      turn.commit(async () => {
        // A tool that did not notice a Stop must not take effect after it.
        turn.signal.throwIfAborted();
        // The signal comes a moment after the record.
        if ((await turns.get(turn.id))?.stoppedBy) throw new Error("The turn was stopped before this took effect.");
        const returned = await revisions.during(turn.id, work);
        const result = outcomeFrom(returned);
        // A crash before the filters have run must not let the model read what they would have taken out.
        const outcome = await record(unfiltered ? withheld(result) : result);
        store.afterCommit(() => {
          committed = { outcome, result };
        });
        return returned;
      });
    const began = performance.now();
    const facts = { key, approved, followsFailure: request.followsFailure === true, room: room - LAST_LINE };
    const call = { ...this.#attempt, ...facts, signal: turn.signal, commit };
    let result = await this.#run(call, request, (checked) => {
      isPrivate ||= checked.isPrivate;
      if (this.#features.some(({ filterResult }) => filterResult)) unfiltered = checked;
    });
    if (unfiltered) result = await this.#filter(call, unfiltered, committed?.result ?? result);
    const ended = performance.now();
    turn.trace.ms.tools += ended - Math.max(began, this.#bookedUntil);
    this.#bookedUntil = ended;
    const stored = unfiltered ? undefined : committed?.outcome;
    return stored ?? turn.commit(() => record(result));
  }

  async #run(call: Call, request: ToolRequest, onRun: (checked: CheckedCall) => void): Promise<ToolOutcome> {
    const { turn, signal, key, approved } = call;
    const { name } = request.call;
    const step: Step = { name, result: "held" };
    turn.trace.tools.push(step);
    try {
      const checked = await this.#beforeCall(call, await this.#check(request.call));
      if (!checked)
        throw new Error(await whyMissing(this.#core, this.#features, call, { written: name, usable: this.#usable }));
      const { tool, args } = checked;
      Object.assign(
        step,
        { words: this.#wordsFor(checked), changes: tool.readOnly ? "nothing" : "records" },
        tool.effects,
      );
      const held = approved ? undefined : await this.#guard(call, checked, request);
      if (held) return held;
      // A tool that is handed an aborted signal never hears it fire.
      signal.throwIfAborted();
      step.result = "ran";
      step.lasting = (await tool.lasting?.(args)) || undefined;
      this.#onStep(step, true);
      await turn.commit(() => this.#journal.begin(key));
      await this.#core.store.flush();
      signal.throwIfAborted();
      request.onRunning?.();
      onRun(checked);
      let outcome = outcomeFrom(await untilAborted(Promise.resolve(tool.run(args, call)), signal));
      if (outcome.failed) step.result = "failed";
      for (const { afterCall } of this.#features) outcome = (await afterCall?.(call, checked, outcome)) ?? outcome;
      return outcome;
    } catch (error) {
      // No result is stored for a call that was cut off, so its outcome stays unknown.
      if (signal.aborted) throw new Error(OUTCOME_UNKNOWN, { cause: error });
      if (error instanceof LeaseLost || isPassing(error)) throw error;
      step.result = "failed";
      return { text: explain(error), failed: true, misfit: error instanceof Misfit || undefined };
    } finally {
      this.#onStep(step, false);
    }
  }

  async #isSteered(): Promise<boolean> {
    return (await steeringOf(this.#core, this.#attempt.turn)).length > 0;
  }

  /** The one place where a call's arguments are validated, once for each call. Undefined if there is no such tool. */
  readonly #check = memoize(async (call: ToolCall): Promise<CheckedCall | undefined> => {
    const tool = this.#usable.find(({ name }) => name === call.name);
    if (!tool) return undefined;
    const { given, args } = argumentsOf(call, tool);
    const isPrivate = typeof tool.private === "function" ? await tool.private(args, this.#attempt) : tool.private;
    return { tool, given, args, isPrivate: isPrivate === true };
  });

  async #beforeCall(call: Call, asked: CheckedCall | undefined): Promise<CheckedCall | undefined> {
    let checked = asked;
    for (const { beforeCall } of this.#features) {
      if (!checked || !beforeCall) continue;
      const changed = { name: checked.tool.name, arguments: await beforeCall(call, checked) };
      if (!call.approved && changed.arguments !== checked.given) checked = await this.#check(changed);
    }
    return checked;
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

  async #filter(call: Call, checked: CheckedCall, result: ToolOutcome): Promise<ToolOutcome> {
    let outcome = result;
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

  /** The one place where a result is masked and shortened. */
  async #record(key: string, result: ToolOutcome, room: number, isPrivate: boolean): Promise<ToolOutcome> {
    const masked = this.#core.secrets.redact(result.enveloped ? result.text : defuse(result.text));
    const text = abridge(masked, room) || "Done.";
    // A reminder goes into a summary, which every speaker's turn reads.
    const outcome = {
      ...result,
      ...(isPrivate ? { text: PRIVATE_RESULT, private: text, reminder: undefined } : { text }),
    };
    await this.#journal.end(key, outcome);
    return outcome;
  }
}

function specOf({ name, description, schema, parameters, ...tool }: TurnTool): ToolSpec {
  const { everyday, seldom, aliases, prepare, readOnly } = tool;
  return { name, description, everyday, seldom, aliases, prepare, readOnly, schema: schema ?? schemaOf(parameters) };
}

/** The JSON Schema mends and checks what the model wrote. Zod adds the defaults and rules that it cannot express. */
function argumentsOf(call: ToolCall, tool: TurnTool): Pick<CheckedCall, "given" | "args"> {
  try {
    const given = readArguments(call, specOf(tool));
    return { given, args: tool.parameters.parse(given) };
  } catch (error) {
    const isOfZod = error instanceof z.ZodError;
    throw new Misfit(isOfZod ? `Refused, and nothing was changed:\n${z.prettifyError(error)}` : explain(error));
  }
}

function outcomeFrom(result: string | ToolOutcome): ToolOutcome {
  return typeof result === "string" ? { text: result } : result;
}

function withheld({ ends }: ToolOutcome, why = ""): ToolOutcome {
  return { text: `${WITHHELD} ${why}`.trim(), failed: true, ends };
}
