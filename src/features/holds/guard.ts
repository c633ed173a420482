import { isHeld } from "../../config/tool-tiers.ts";
import { APPROVE_OR_DENY, type CardChoice } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Call, CheckedCall } from "../../core/tool.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import type { Allowed } from "./allowed.ts";
import { type HeldCall, type Hold, openHold } from "./card.ts";
import { HOST_CHOICES } from "./hosts.ts";

const CHOICES: CardChoice[] = [...APPROVE_OR_DENY, { label: "Always allow", value: "always" }];
const FOR_THIS_REQUEST: CardChoice = { label: "Allow for this request", value: "request" };
const NEEDS_HOST = "it needs a host that is not allowed yet.";
const REPEATS = "this is a retry, and the first try has made such a call already.";
const ANY_SOURCE = "the web or another outside source";

declare module "../../core/inbox/input.ts" {
  interface RequestContext {
    /** The tools that untrusted text no longer holds up, and the waivers of proposals, for the rest of this work. */
    waived?: string[];
  }
}

/** Turns a call that needs a go-ahead into a card, and ends the turn. */
export function holdGuard(core: Core<"chat">, allowed: Allowed): NonNullable<Feature["guard"]> {
  const { config, secrets } = core;

  async function usualReason(call: Call, { tool, args }: CheckedCall): Promise<string | undefined> {
    const rule = await tool.hold?.(args, call);
    if (rule) return rule === true ? "this tool asks for a go-ahead." : rule;
    return isHeld(tool, config.hold) ? "the config holds this tool." : undefined;
  }

  async function asHeld(call: Call, checked: CheckedCall): Promise<{ held: HeldCall; hosts: string[] } | undefined> {
    const { tool, given, args, isPrivate } = checked;
    const { untrusted, onlyFrom, waived, alreadyCalled } = call.turn.plan.context;
    const proposal = await tool.propose?.(args, call);
    if (proposal && !(proposal.waiver && waived?.includes(proposal.waiver))) {
      const [reason, preview] = [secrets.redact(proposal.reason), secrets.redact(proposal.preview)];
      const { data: proposed, waiver: waivable } = proposal;
      return {
        held: { name: tool.name, args: given, reason, preview, proposed, waivable, private: isPrivate },
        hosts: [],
      };
    }
    const hasReadOthers = untrusted && (onlyFrom === undefined || onlyFrom !== tool.source);
    const isConsequential =
      typeof tool.consequential === "function" ? tool.consequential(args, call) : tool.consequential;
    const isSuspect = hasReadOthers && isConsequential && !waived?.includes(tool.name);
    const suspicion = `this turn has read text from ${onlyFrom ?? ANY_SOURCE}, which could have asked for it.`;
    const repeats = tool.notifies && alreadyCalled?.includes(tool.name);
    const usual = repeats ? REPEATS : ((await usualReason(call, checked)) ?? (isSuspect ? suspicion : undefined));
    // "Always allow" vouches for a call, not for a web page choosing when to make it.
    const isFree =
      !usual || (!hasReadOthers && !repeats && (await allowed.has(call.agent, { name: tool.name, args: given })));
    const hosts = (await tool.hosts?.(args, call)) ?? [];
    if (isFree && hosts.length === 0) return undefined;
    const reason = secrets.redact(isFree ? NEEDS_HOST : usual);
    const preview = secrets.redact((await tool.preview?.(args)) ?? "") || undefined;
    const waivable = (isSuspect && tool.waivable) || undefined;
    return { held: { name: tool.name, args: given, reason, preview, waivable, private: isPrivate }, hosts };
  }

  return async (call, checked, later): Promise<ToolOutcome | undefined> => {
    const calls: HeldCall[] = [];
    const hosts = new Set<string>();
    // Only held calls that follow directly share the card: one further on may depend on a call that was not run.
    for (const each of [checked, ...later]) {
      // What a later call's rule throws is that call's own result.
      const found = each && (await (each === checked ? asHeld(call, each) : asHeld(call, each).catch(() => undefined)));
      if (!found) break;
      calls.push(found.held);
      for (const host of found.hosts) hosts.add(host);
    }
    if (calls.length === 0) return undefined;
    const data: Hold = { calls, hosts: hosts.size > 0 ? [...hosts] : undefined };
    const also = calls.length > 1 ? `, together with the next ${calls.length - 1} in this batch` : "";
    return call.commit(async () => {
      await openHold(core, call, data, choicesFor(data));
      return { text: `Held for a go-ahead${also}. Nothing has run. You will be told the outcome.`, ends: true };
    });
  };
}

function choicesFor({ calls, hosts }: Hold): CardChoice[] {
  if (hosts) return HOST_CHOICES;
  const choices = calls.some(({ proposed }) => proposed) ? APPROVE_OR_DENY : CHOICES;
  return calls.some(({ waivable }) => waivable) ? choices.toSpliced(2, 0, FOR_THIS_REQUEST) : choices;
}
