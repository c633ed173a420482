import { CARD_TEXT } from "../../core/cards.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import type { Person } from "../../lib/access.ts";
import { fenced, plain } from "../../lib/text/fence.ts";
import { count, cut, cutMiddle } from "../../lib/text/words.ts";

export const HOLD = "hold";

export interface HeldCall {
  name: string;
  /** Exactly as the model gave them. */
  args: unknown;
  reason: string;
  /** Such calls may be allowed for the rest of the request. */
  waivable?: boolean;
}

export interface Hold {
  calls: HeldCall[];
}

/** Characters that would hide, or reorder, part of what a person is asked to approve. */
const INVISIBLE = /[^\P{C}\n\t]|[\u2028\u2029\p{Default_Ignorable_Code_Point}]/gu;

export function approvedBy({ name }: Person): string {
  return `✅ Approved by ${plain(name)}.`;
}

export function deniedBy({ name }: Person): string {
  return `❌ Denied by ${plain(name)}. Nothing was run.`;
}

/** Every argument in full. A lone text, such as a command, is shown as it is and not as JSON. */
export function showArguments(args: unknown): string {
  const fields = Object.entries(args ?? {});
  const [[name, value] = []] = fields;
  const text =
    fields.length === 1 && name === "command" && typeof value === "string" ? value : JSON.stringify(args, null, 2);
  return text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function describeCalls(calls: HeldCall[]): string {
  return calls.map(({ name, args }) => `${name}: ${showArguments(args)}`).join("\n\n");
}

/** For the agent, which may have several cards open. */
export function cancelled({ calls }: Hold): string {
  return `The held call was cancelled and has not run:\n${cutMiddle(describeCalls(calls), 600)}`;
}

/** Calls that do not fit on the card go in an attached file, so that none is ever shown in part. */
export function holdCard(calls: HeldCall[], forWhom: string): { text: string; file?: FileToSend } {
  const title = `**Waiting for a go-ahead** from ${plain(cut(forWhom, 80))}`;
  const why = ({ name, reason }: HeldCall): string => `\`${name}\` is held: ${plain(cut(reason, 200))}`;
  const text = [title, ...calls.flatMap((call) => [why(call), fenced(showArguments(call.args))])].join("\n");
  if (text.length <= CARD_TEXT) return { text };

  const reasons = [...new Set(calls.map(why))].slice(0, 3);
  const pointer = `Too long to show here: read ${count(calls.length, "whole call")} in the attached file before you answer.`;
  const whole = calls.map((call) => `${describeCalls([call])}\n(held: ${call.reason})`).join("\n\n");
  return {
    text: cut([title, pointer, ...reasons].join("\n"), CARD_TEXT),
    file: { name: "held-calls.txt", bytes: Buffer.from(whole) },
  };
}
