import { z } from "zod";
import { reaches, type Tier } from "../people/access.ts";
import type { ToolOutcome, ToolRequest } from "../pi/batch.ts";
import { OUTCOME_UNKNOWN } from "../pi/context.ts";
import type { Job } from "../pi/run.ts";
import { untilAborted } from "../runtime/async.ts";
import { explain } from "../runtime/problem.ts";
import { cutMiddle, fits } from "../text/words.ts";
import type { Core } from "./core.ts";
import { defuse } from "./envelope.ts";
import type { Call, CheckedCall, Feature, TurnTool } from "./feature.ts";
import type { Seat } from "./turn.ts";
import { LeaseLost } from "./turns.ts";

const LONGEST_RESULT = 60_000;
const schemas = new WeakMap<object, object>();

/**
 * The tools of one seat. Every call is written down before it runs and again with its result, so a finished call is
 * never run twice and one that was cut off is reported as unknown.
 */
export class Toolbox {
  readonly #core: Core;
  readonly #features: Feature[];
  readonly #seat: Seat;
  readonly #tools: TurnTool[];

  private constructor(core: Core, features: Feature[], seat: Seat, tools: TurnTool[]) {
    this.#core = core;
    this.#features = features;
    this.#seat = seat;
    this.#tools = tools;
  }

  static async open(core: Core, features: Feature[], seat: Seat): Promise<Toolbox> {
    let tools: TurnTool[] = [];
    for (const { tools: own = [] } of features) tools.push(...(Array.isArray(own) ? own : await own(seat)));
    for (const feature of features) if (feature.permits) tools = tools.filter(await feature.permits(seat));
    const withinTier = tools.filter((tool) => reaches(seat.person.tier, tierOfTool(tool, core.config.toolTiers)));
    return new Toolbox(core, features, seat, withinTier);
  }

  get declarations(): Job["tools"] {
    return this.#tools.map((tool) => ({ name: tool.name, description: tool.description, schema: schemaOf(tool) }));
  }

  /** A call that has its go-ahead passes the guards, and is checked in every other way. */
  async call(request: ToolRequest, { approved = false } = {}): Promise<ToolOutcome> {
    const { store } = this.#core;
    const { turn } = this.#seat;
    const key = `${turn.id}/${request.key}`;
    const stored = await store.db.selectFrom("calls").select("result").where("key", "=", key).executeTakeFirst();
    if (stored) return stored.result === null ? { text: OUTCOME_UNKNOWN, failed: true } : JSON.parse(stored.result);
    turn.signal.throwIfAborted();

    let committed: ToolOutcome | undefined;
    const commit: Call["commit"] = (work) =>
      turn.commit(async () => {
        // A tool that did not notice a Stop must not take effect after it.
        turn.signal.throwIfAborted();
        const result = await work();
        const outcome = await this.#record(key, result);
        store.afterCommit(() => {
          committed = outcome;
        });
        return result;
      });
    const began = performance.now();
    const result = await this.#attempt({ ...this.#seat, key, signal: turn.signal, commit }, request, approved);
    turn.trace.ms.tools += performance.now() - began;
    return committed ?? turn.commit(() => this.#record(key, result));
  }

  async #attempt(call: Call, request: ToolRequest, approved: boolean): Promise<string | ToolOutcome> {
    const { turn, signal, key } = call;
    const entry: (typeof turn.trace.tools)[number] = { name: request.name, result: "held" };
    turn.trace.tools.push(entry);
    try {
      const checked = this.#check(request);
      const withheld = approved ? undefined : await this.#guard(call, checked, request);
      if (withheld) return withheld;
      entry.result = "ran";
      await turn.commit(() => this.#core.store.db.insertInto("calls").values({ key }).execute());
      await this.#core.store.flush();
      return await untilAborted(Promise.resolve(checked.tool.run(checked.args, call)), signal);
    } catch (error) {
      // No result is stored for a call that was cut off, so its outcome stays unknown.
      if (signal.aborted) throw new Error(OUTCOME_UNKNOWN, { cause: error });
      if (error instanceof LeaseLost) throw error;
      entry.result = "failed";
      return { text: explain(error), failed: true };
    }
  }

  #check({ name, args: given }: { name: string; args: unknown }): CheckedCall {
    const tool = this.#tools.find((each) => each.name === name);
    if (!tool) throw new Error(`Refused: ${name} is not a tool that you may use for ${this.#seat.person.name}.`);
    const parsed = tool.parameters.safeParse(given);
    if (!parsed.success) throw new Error(`Refused, and nothing was changed:\n${z.prettifyError(parsed.error)}`);
    return { tool, given, args: parsed.data };
  }

  async #guard(call: Call, checked: CheckedCall, { later }: ToolRequest): Promise<ToolOutcome | undefined> {
    const following = later.map((each) => {
      try {
        return this.#check(each);
      } catch {
        return undefined;
      }
    });
    for (const feature of this.#features) {
      const outcome = await feature.guard?.(call, checked, following);
      if (outcome) return outcome;
    }
    return undefined;
  }

  async #record(key: string, result: string | ToolOutcome): Promise<ToolOutcome> {
    const { store, secrets } = this.#core;
    const raw: ToolOutcome = typeof result === "string" ? { text: result } : result;
    const text = cutMiddle(secrets.redact(raw.enveloped ? raw.text : defuse(raw.text)), LONGEST_RESULT) || "Done.";
    const outcome = {
      ...raw,
      text,
      fleeting: raw.fleeting && cutMiddle(secrets.redact(defuse(raw.fleeting)), LONGEST_RESULT),
    };
    const row = { key, result: JSON.stringify(outcome) };
    await store.db
      .insertInto("calls")
      .values(row)
      .onConflict((conflict) => conflict.column("key").doUpdateSet(row))
      .execute();
    return outcome;
  }
}

/** An exact name in `toolTiers` wins over a prefix, and a longer prefix over a shorter. */
export function tierOfTool(tool: Pick<TurnTool, "name" | "tier">, moved: Record<string, Tier>): Tier {
  const specific = (pattern: string): number => (pattern === tool.name ? Infinity : pattern.length);
  const [best] = Object.entries(moved)
    .filter(([pattern]) => fits(tool.name, pattern))
    .sort(([a], [b]) => specific(b) - specific(a));
  return best?.[1] ?? tool.tier ?? "owner";
}

export function schemaOf({ schema, parameters }: Pick<TurnTool, "schema" | "parameters">): object {
  const known = schema ?? schemas.get(parameters);
  if (known) return known;
  const { $schema: _, ...converted } = z.toJSONSchema(parameters, { io: "input" });
  schemas.set(parameters, converted);
  return converted;
}
