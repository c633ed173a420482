import type { Input } from "../../core/inbox/input.ts";

const GO_ON = "continue|go on|carry on|keep going|keep on|proceed|resume|more|and then";
const CONTINUATION = new RegExp(`^(?:(?:ok|okay|yes|please)[,.]? )*(?:${GO_ON})(?:,? please)?[.!…]*$`, "i");

/** Whether a message asks for more of the same work, and says nothing else. */
export function isContinuation({ kind, text, enclosures = [] }: Pick<Input, "kind" | "text" | "enclosures">): boolean {
  return kind === "message" && enclosures.length === 0 && CONTINUATION.test(text.trim());
}
