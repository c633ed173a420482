// One answer as the stream of events that each API sends. The last event is the one that completes it.
import { randomUUID } from "node:crypto";

export interface WireReply {
  text?: string;
  /** Sent in place of the text. */
  call?: { name: string; args: object };
  /** Anthropic only: a signed thinking block before the rest. */
  thought?: string;
  /** Anthropic's `stop_reason`, or Google's `finishReason`. */
  stop?: string;
  /** Answer with this HTTP error instead. */
  error?: { status: number; message: string };
  /** Anthropic reports `cached` apart from `input`. */
  usage?: { input: number; output: number; cached?: number };
  /** What a Responses server says it served the request at. */
  serviceTier?: string;
  /** Leave the answer incomplete until the client gives up. */
  hang?: boolean;
}

const USAGE = { input: 100, output: 20 };

function idOf(kind: string): string {
  return `${kind}_${randomUUID().slice(0, 8)}`;
}

export function anthropicEvents({ text, call, thought, stop, usage = USAGE }: WireReply, model: string): object[] {
  const block = call ? { type: "tool_use", id: idOf("toolu"), name: call.name, input: {} } : { type: "text", text: "" };
  const delta = call
    ? { type: "input_json_delta", partial_json: JSON.stringify(call.args) }
    : { type: "text_delta", text };
  const tokens = { input_tokens: usage.input, cache_read_input_tokens: "cached" in usage ? usage.cached : 0 };
  const message = { id: idOf("msg"), model, role: "assistant", content: [], usage: tokens };
  const stop_reason = stop ?? (call ? "tool_use" : "end_turn");
  const thinking = [
    { type: "content_block_start", index: 1, content_block: { type: "thinking", thinking: "" } },
    { type: "content_block_delta", index: 1, delta: { type: "thinking_delta", thinking: thought } },
    { type: "content_block_delta", index: 1, delta: { type: "signature_delta", signature: idOf("signed") } },
    { type: "content_block_stop", index: 1 },
  ];
  return [
    { type: "message_start", message },
    ...(thought ? thinking : []),
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output } },
    { type: "message_stop" },
  ];
}

export function responsesEvents({ text, call, usage = USAGE, serviceTier }: WireReply): object[] {
  const item = call
    ? {
        type: "function_call",
        id: idOf("fc"),
        call_id: idOf("call"),
        name: call.name,
        arguments: JSON.stringify(call.args),
      }
    : { type: "message", id: idOf("msg"), role: "assistant", content: [{ type: "output_text", text }] };
  const id = idOf("resp");
  const tokens = { input_tokens: usage.input, output_tokens: usage.output };
  const response = { id, status: "completed", output: [item], usage: tokens, service_tier: serviceTier };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.added", output_index: 0, item },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response },
  ];
}

export function googleEvents({ text, call, stop = "STOP", usage = USAGE }: WireReply): object[] {
  const usageMetadata = { promptTokenCount: usage.input, candidatesTokenCount: usage.output };
  return [
    { candidates: [{ content: { role: "model", parts: [call ? { functionCall: call } : { text }] } }] },
    { candidates: [{ finishReason: stop }], usageMetadata },
  ];
}
