import { CARD_TEXT, type Card, type CardChoice, goAheadHint } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import type { Call } from "../../core/tool.ts";
import type { Person, Speaker } from "../../lib/access.ts";
import { isAddress } from "../../lib/hosts.ts";
import { code, fenced, plain, visible } from "../../lib/text/fence.ts";
import { count, cut, cutMiddle } from "../../lib/text/words.ts";

export const HOLD = "hold";

export const SHOW = "show";

const CONCEALED = "[private]";
const PRESS_SHOW = "Its arguments are private. The person that it is for can press Show to read them.";

export interface HeldCall {
  name: string;
  /** Exactly as the model gave them. */
  args: unknown;
  reason: string;
  /** Such calls may be allowed for the rest of the request: those of its tool, or of this waiver. */
  waivable?: true | string;
  /** What it would do, as its tool found when it was held. */
  preview?: string;
  /** The `data` of its proposal. Such a call is never always allowed. */
  proposed?: unknown;
  /** Its arguments and preview are for the person that it was made for alone. */
  private?: boolean;
}

export interface Hold {
  calls: HeldCall[];
  /** A go-ahead allows these hosts too. */
  hosts?: string[];
  /** In place of `calls`: the call that has run, and was kept from the hosts. */
  ran?: Pick<HeldCall, "name" | "args" | "private">;
}

export function approvedBy({ name }: Person): string {
  return `✅ Approved by ${plain(name)}.`;
}

export function deniedBy({ name }: Person, { ran }: Hold): string {
  return `❌ Denied by ${plain(name)}.${ran ? "" : " Nothing was run."}`;
}

/** Every argument in full. A command is shown as it is and not as JSON, under any settings that come with it. */
export function showArguments(args: unknown): string {
  const { command, ...others } = (args ?? {}) as Record<string, unknown>;
  if (typeof command !== "string") return visible(JSON.stringify(args, null, 2));
  const settings = Object.keys(others).length > 0 ? `# ${JSON.stringify(others)}\n` : "";
  return visible(settings + command);
}

export function describeHold({ calls, hosts }: Hold, show = ({ args }: HeldCall) => showArguments(args)): string {
  const parts = calls.map((call) => `${call.name}: ${show(call)}`);
  return [...parts, ...(hosts ? [`Let commands reach ${hosts.join(", ")}`] : [])].join("\n\n");
}

/** For the agent, which may have several cards open. Every later speaker's turn reads it. */
export function cancelled(hold: Hold): string {
  if (hold.ran) return `Commands may not reach ${hold.hosts?.join(", ")}. Do without, or say what is missing.`;
  const calls = describeHold(hold, (call) => (call.private ? CONCEALED : showArguments(call.args)));
  return `The held call was cancelled and has not run:\n${cutMiddle(calls, 600)}`;
}

/** The answer to Show, which only the one who pressed it sees. */
export function showPrivateCalls({ data, person }: Card<Hold>, to: Person): string {
  if (to.id !== person.id) return `No: only ${plain(person.name)} may read those arguments.`;
  return privateCallsIn(data)
    .flatMap((call) => [`\`${call.name}\``, ...detailsOf(call).map((each) => fenced(each))])
    .join("\n");
}

/** Opens a hold's card, inside one of the turn's commits. Where others can read it, private calls are behind Show. */
export function openHold(
  { cards, surface }: Core<"chat">,
  { turn, person }: Call,
  data: Hold,
  choices: CardChoice[],
): Promise<void> {
  const conceals = privateCallsIn(data).length > 0 && turn.conversation.kind !== "direct" && !surface.ownerOnly;
  const show = conceals ? [{ label: "Show", value: SHOW }] : [];
  return cards.open(turn, {
    kind: HOLD,
    ...holdCard(data, person, conceals),
    hint: goAheadHint(turn.conversation.scope),
    choices: [...choices, ...show],
    data,
  });
}

type ShownCall = Omit<HeldCall, "reason">;

function privateCallsIn({ calls, ran }: Hold): ShownCall[] {
  return (ran ? [ran] : calls).filter((call) => call.private);
}

function detailsOf({ args, preview }: ShownCall): string[] {
  return [showArguments(args), ...(preview ? [visible(preview)] : [])];
}

/** Calls that do not fit on the card go in an attached file, so that none is ever shown in part. */
export function holdCard(
  { calls, hosts, ran }: Hold,
  person: Speaker,
  conceals = false,
): { text: string; file?: FileToSend } {
  const isConcealed = (call: ShownCall): boolean => conceals && call.private === true;
  const forWhom = hosts && person.tier !== "owner" ? "the owner" : plain(cut(person.name, 80));
  const title = [`**Waiting for a go-ahead** from ${forWhom}`, ...(hosts ? [aboutHosts(hosts)] : [])];
  if (ran) {
    const shown = [
      "This command was kept from it. After a go-ahead, the agent can try again.",
      isConcealed(ran) ? PRESS_SHOW : fenced(cut(showArguments(ran.args), 400)),
    ];
    return { text: [...title, ...shown].join("\n") };
  }
  const why = ({ name, reason }: HeldCall): string => `\`${name}\` is held: ${plain(cut(reason, 200))}`;
  const details = (call: HeldCall, frame = (text: string) => text): string[] =>
    isConcealed(call) ? [PRESS_SHOW] : detailsOf(call).map((each) => frame(each));
  const text = [...title, ...calls.flatMap((call) => [why(call), ...details(call, fenced)])].join("\n");
  if (text.length <= CARD_TEXT) return { text };

  const reasons = [...new Set(calls.map(why))].slice(0, 3);
  const pointer = `Too long to show here: read ${count(calls.length, "whole call")} in the attached file before you answer.`;
  const whole = calls.map((call) => `${call.name}: ${details(call).join("\n")}\n(held: ${call.reason})`);
  return {
    text: cut([title[0], pointer, ...title.slice(1), ...reasons].join("\n"), CARD_TEXT),
    file: { name: "held-calls.txt", bytes: Buffer.from([...title.slice(1), ...whole].join("\n\n")) },
  };
}

function aboutHosts(hosts: string[]): string {
  const warning = hosts.some(isAddress) ? " An address may be a service on the bot's own machine or network." : "";
  return `Let commands reach ${hosts.map((host) => code(host)).join(", ")}?${warning}`;
}
