// A private call is shown only to the reader that it was made for. Which calls those are is settled when their answer
// is stored, so it holds whatever comes of them, and no reader's view changes later.
import type { ToolCall } from "@earendil-works/pi-ai";
import type { Visible } from "./messages.ts";
import { type Answer, callsOf, detailsOf, imagesOf, textPart } from "./messages.ts";
import type { RunOptions } from "./run-options.ts";
import { TOOL_SEARCH, unwrapped } from "./tool-search.ts";
import { PRIVATE_RESULT } from "./tools.ts";

/** The private tools of 0.2.0 and before, whose answers were stored without marks. A new tool never belongs here. */
const UNMARKED = /^(memory_(add|search|remove)|schedule_(list|update|cancel)|history_search|channel_read)$/;

export async function withPrivateCallsMarked(answer: Answer, { isPrivate, tools }: RunOptions): Promise<Answer> {
  const calls = callsOf(answer);
  if (calls.length === 0) return answer;
  const privateCalls: number[] = [];
  for (const [place, call] of calls.entries()) {
    if (call.name !== TOOL_SEARCH && (await isPrivate?.(unwrapped(call, tools)))) privateCalls.push(place);
  }
  return { ...answer, privateCalls };
}

/** Their places among the answer's calls. */
export function privateCallsOf(answer: Answer): number[] {
  return answer.privateCalls ?? callsOf(answer).flatMap(({ name }, place) => (UNMARKED.test(name) ? place : []));
}

/** Without the arguments and results of other readers' private calls. With no reader, without those of all. */
export function withoutPrivateCalls(visible: Visible[], reader?: string): Visible[] {
  let hidden: ToolCall[] = [];
  return visible.map((each) => {
    const { entry, message } = each;
    if (entry.type !== "message") return each;
    if (message?.role === "toolResult") {
      // A result with a private text has its stand-in already, but for pictures. Any other, such as a refusal, may quote the arguments.
      const own = detailsOf(message).private;
      const isHidden = own
        ? own.reader !== reader && imagesOf(message).length > 0
        : hidden.some(({ id }) => id === message.toolCallId);
      return isHidden ? { ...each, message: { ...message, content: [textPart(PRIVATE_RESULT)] } } : each;
    }
    if (message?.role !== "assistant") return each;
    const stored = entry.message as Answer;
    const places = reader !== undefined && stored.reader === reader ? [] : privateCallsOf(stored);
    hidden = callsOf(message).filter((_, place) => places.includes(place));
    if (hidden.length === 0) return each;
    const content = message.content
      // Its thinking may repeat the arguments, and is signed over them.
      .filter(({ type }) => type !== "thinking")
      .map((part) => (part.type === "toolCall" && hidden.includes(part) ? masked(part) : part));
    return { ...each, message: { ...message, model: "", content } };
  });
}

/** The arguments' names go too, since a model may write anything there. */
function masked({ type, id, name }: ToolCall): ToolCall {
  return { type, id, name, arguments: { arguments: "[private]" } };
}
