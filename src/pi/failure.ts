import { STATUS_CODES } from "node:http";
import {
  type AssistantMessage,
  isContextOverflow,
  isRetryableAssistantError,
  type ProviderResponse,
  retryDelayMs,
} from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import { oneLine } from "../lib/text/words.ts";
import { MINUTE, SECOND } from "../lib/time.ts";

export type Cause =
  | "unreachable"
  | "silent"
  | "rate limit"
  | "quota"
  /** The server failed while it handled the request, perhaps because of what the request holds. */
  | "server error"
  | "login"
  | "forbidden"
  | "not found"
  | "overflow"
  /** The request has more bytes than the server takes. */
  | "too large"
  /** A safety filter, or the model itself, declined. */
  | "refusal"
  | "bad request"
  | "empty"
  | "only thinking"
  | "call as text"
  /** The provider could not read the model's tool call. Another try may pass. */
  | "malformed call";

export interface Failure {
  kind: "failed";
  cause: Cause;
  /** The provider's words, without the JSON around them. */
  error: string;
  /** How long the provider asks us to wait. */
  retryAfterMs?: number;
  /** On an overflow: the window, if the server names it. */
  window?: number;
  /** On an overflow: the tokens that the account may send in a minute, if one request alone is over that. */
  allowance?: number;
  /** On a quota: the tokens of an answer that the account's credit would still cover. */
  affordable?: number;
}

const PASSING: Cause[] = ["unreachable", "rate limit", "server error"];

/** The stop reasons with which the APIs end an answer that they will not give. */
const REFUSED_STOP =
  /^(refusal|sensitive|(incomplete\.)?content_filter(ed)?|guardrail_intervened|(image_)?(safety|prohibited_content|recitation)|blocklist|spii|model_armor)$/i;
/** Azure and OpenAI refuse a prompt with an error code, and Pi has fixed words for one that Google blocks. */
const REFUSED_PROMPT =
  /"code":\s*"(content_filter|content_policy_violation|invalid_prompt)"|^Google( Vertex)? prompt blocked/;
/** Gemini's and Bedrock's stop reasons, Groq's error code, and the words of llama.cpp and Ollama. */
const MALFORMED_STOP = /^(malformed_(function_call|tool_use)|unexpected_tool_call|too_many_tool_calls)$/i;
const MALFORMED_CALL = /"code":\s*"tool_use_failed"|Failed to parse (tool call|input at pos)|error parsing tool call/;
/** The request was taken, and the answer broke off for a reason that is not in it. */
const BROKEN_STOP = /^(other|finish_reason_unspecified|malformed_(response|model_output))$/i;
/** Google names a wait of seconds even for these. */
const LASTING_QUOTA = /PerDay|per-day|limit: 0\b/;
/** Where an API does not report its response, Pi starts the error with the status. */
const LEADING_STATUS = /^(?:[\w -]+ error \()?([45]\d\d)\b/i;
const NO_FUNDS = /insufficient_(quota|funds|balance)|billing|credit|balance|usage.?limit|exceeded your current quota/i;
const WRONG_KEY = /api.?key.{0,12}(not valid|invalid|expired)|no api key|unauthori[sz]ed|authenticat|oauth/i;

/** Those that Pi does not know: llama.cpp, vLLM, SGLang, TabbyAPI, TGI, LM Studio, Ollama and Anthropic. */
const OVERFLOW =
  /context size has been exceeded|exceed_context_size|maximum (model|context) length|tokens \+ `max_new_tokens`|`inputs` must have less than|context length of only|context the overflows|exceeds? (the )?context (length|limit)|exceeds maximum context|max_seq_len|exceeds the maximum allowed length/i;
const WINDOW_NAMED =
  /(?:"n_ctx":\s*|context size \(|maximum (?:model|context) length (?:is |of |\()|context length of only |n_ctx: |tokens > (?=\d+ maximum)|must be <= )(\d[\d,]*)/i;

const RETRY = { enabled: true, maxRetries: 3, baseDelayMs: 2 * SECOND };
const LONGEST_ASKED_WAIT = MINUTE;

export function failure(cause: Cause, error: string): Failure {
  return { kind: "failed", cause, error };
}

/** Whether the same request may succeed in a moment. */
export function isPassing({ cause }: Failure): boolean {
  return PASSING.includes(cause);
}

/** Whether the trouble lies with the provider, so that another one might do. */
export function isOutage(failed: Failure): boolean {
  return isPassing(failed) || failed.cause === "silent" || failed.cause === "quota";
}

/** Classes a failed answer by its stop reason and HTTP status. Wording decides only what those leave open. */
export function classify(message: AssistantMessage, response?: ProviderResponse): Failure {
  const text = message.errorMessage ?? "";
  const status = response && response.status >= 400 ? response.status : Number(LEADING_STATUS.exec(text)?.[1]);
  const retryAfterMs = LASTING_QUOTA.test(text) ? undefined : waitAskedFor(response?.headers ?? {}, text);
  const cause = causeOf(message, text, status, retryAfterMs !== undefined);
  const window = cause === "overflow" ? Number(WINDOW_NAMED.exec(text)?.[1]?.replaceAll(",", "")) : undefined;
  return {
    // Those words may quote the call, which may be private.
    ...failure(cause, cause === "malformed call" ? "its server could not read its reply" : wordsIn(text, status)),
    retryAfterMs,
    window: window || undefined,
    allowance: allowanceIn(text),
    affordable: Number(/can only afford (\d+)/.exec(text)?.[1]) || undefined,
  };
}

function causeOf(message: AssistantMessage, text: string, status: number, namesWait: boolean): Cause {
  if (REFUSED_STOP.test(message.rawStopReason ?? "") || REFUSED_PROMPT.test(text)) return "refusal";
  if (MALFORMED_STOP.test(message.rawStopReason ?? "") || MALFORMED_CALL.test(text)) return "malformed call";
  if (BROKEN_STOP.test(message.rawStopReason ?? "")) return "server error";
  if (allowanceIn(text)) return "overflow";
  if (status === 401) return "login";
  // Anthropic's words to a sign-in that has no credit for use by other programs.
  if (/extra usage/i.test(text)) return "quota";
  // OpenRouter holds credit back for the requests that are under way.
  if (status === 402) return namesWait || /in.flight/i.test(text) ? "rate limit" : "quota";
  if (status === 429 && LASTING_QUOTA.test(text)) return "quota";
  // Gemini's limit for one minute mentions billing too, but says how long to wait.
  if (status === 429) return NO_FUNDS.test(text) && !namesWait ? "quota" : "rate limit";
  if (status === 413 && !/token|context/i.test(text)) return "too large";
  if (status === 413 || isContextOverflow(message) || OVERFLOW.test(text)) return "overflow";
  if (status === 500) return "server error";
  if (status > 500 || status === 408 || status === 409) return "unreachable";
  if (WRONG_KEY.test(text)) return "login";
  // Anthropic reports an empty account with a 400.
  if (/credit balance|usage.?limit/i.test(text) || (!status && NO_FUNDS.test(text))) return "quota";
  if (status === 403) return "forbidden";
  if (status === 404) return "not found";
  if (status || !isRetryableAssistantError(message)) return "bad request";
  if (/rate.?limit|too many requests|throttl/i.test(text)) return "rate limit";
  return /connect|fetch failed|network|overloaded|timed? ?out/i.test(text) ? "unreachable" : "server error";
}

/** OpenAI and Groq report as a rate limit a request that no wait would let through. */
function allowanceIn(text: string): number | undefined {
  const [, limit, requested] = /\(TPM\): Limit (\d+), Requested (\d+)/.exec(text) ?? [];
  return Number(requested) > Number(limit) ? Number(limit) : undefined;
}

/** Retry-After holds seconds or a date. Google names the wait in the body. */
function waitAskedFor(headers: Record<string, string>, text: string): number | undefined {
  const header = headers["retry-after"] ?? "";
  const readings = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    Number.parseFloat(header) * SECOND,
    Date.parse(header) - Date.now(),
    Number(/(?:retryDelay[\\":\s]+|retry in )([\d.]+)s/i.exec(text)?.[1]) * SECOND,
  ];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** Errors come as JSON, as JSON within JSON, cut short, or as a gateway's web page. */
function wordsIn(text: string, status: number): string {
  const quoted = /"(?:message|detail|error|msg)":\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")/iu.exec(
    text,
  )?.[1];
  if (quoted) return wordsIn(JSON.parse(quoted), status);
  const words = oneLine(text.replace(LEADING_STATUS, "").replace(/(\[\s*)?\{\s*\\?["'].*|<(!doctype|html).*/is, ""));
  const sentence = words.replace(/^[):\s]+|[:\s]+$|status code \(no body\)/g, "");
  return sentence || (status ? `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trim() : "no reason was given");
}

/** Undefined when the request is not to be repeated. */
export function waitAfter(
  failure: Failure,
  attempt: number,
  retry: Config["pi"]["retry"],
  hasFallback = false,
): number | undefined {
  const policy = { ...RETRY, ...retry };
  if (!isPassing(failure) || !policy.enabled || attempt > policy.maxRetries) return undefined;
  const own = retryDelayMs(policy, attempt);
  const asked = failure.retryAfterMs ?? 0;
  if (asked <= own) return own;
  const longest = retry?.provider?.maxRetryDelayMs ?? LONGEST_ASKED_WAIT;
  return hasFallback || (longest > 0 && asked > longest) ? undefined : asked;
}
