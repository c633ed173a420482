import type { ToolOutcome } from "../pi/transcript.ts";
import { fits } from "../text/words.ts";
import type { Cards } from "../turns/cards.ts";
import type { Core } from "../turns/core.ts";
import type { Call, CheckedCall, Feature } from "../turns/feature.ts";
import type { Allowed } from "./allowed.ts";
import { type HeldCall, HOLD, holdCard } from "./card.ts";

const AFTER_THE_WEB = "this turn has read text from the web, which could have asked for it.";

/** Turns a call that needs a go-ahead into a card, and ends the turn. */
export function holdGuard({ config, secrets }: Core, cards: Cards, allowed: Allowed): NonNullable<Feature["guard"]> {
  async function asHeld(call: Call, { tool, given, args }: CheckedCall): Promise<HeldCall | undefined> {
    const exact = { name: tool.name, args: given };
    const listed = config.hold.some((pattern) => fits(tool.name, pattern));
    const rule = await tool.hold?.(args, call);
    const usual =
      (rule === true ? "this tool asks for a go-ahead." : rule) || (listed ? "the config holds this tool." : undefined);
    // "Always allow" vouches for a call, not for a web page choosing when to make it.
    if (call.turn.plan.trail.untrusted && tool.consequential) return { ...exact, reason: usual ?? AFTER_THE_WEB };
    return usual && !(await allowed.has(call.agent, exact)) ? { ...exact, reason: usual } : undefined;
  }

  return async (call, checked, later): Promise<ToolOutcome | undefined> => {
    const calls: HeldCall[] = [];
    // Only held calls that follow directly share the card: one further on may depend on a call that was not run.
    for (const each of [checked, ...later]) {
      const held = each && (await asHeld(call, each));
      if (!held) break;
      calls.push(held);
    }
    if (calls.length === 0) return undefined;
    const choices = [
      { label: "Approve", value: "yes", tone: "yes" as const },
      { label: "Deny", value: "no", tone: "no" as const },
      { label: "Always allow", value: "always" },
    ];
    const masked = calls.map((held) => ({ ...held, reason: secrets.redact(held.reason) }));
    const also = calls.length > 1 ? `, together with the next ${calls.length - 1} in this batch` : "";
    return call.commit(async () => {
      await cards.open(call.turn, { kind: HOLD, ...holdCard(masked, call.person.name), choices, data: { calls } });
      return { text: `Held for a go-ahead${also}. Nothing has run. You will be told the outcome.`, ends: true };
    });
  };
}
