import * as fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "../../src/pi/failure.ts";

const failed = (status: number, errorMessage: string, { headers = {}, ...more } = {}) =>
  classify({ stopReason: "error", errorMessage, ...more }, status ? { status, headers } : undefined);

test.each([
  [400, "messages.512.content.0: invalid text", "bad request"],
  [400, "tools.429.name: rate limit is no valid name", "bad request"],
  [503, "try again in 401 seconds", "unreachable"],
  [413, "Payload Too Large", "too large"],
  [429, "Rate limit reached (TPM): Limit 30000, Used 25000, Requested 9000.", "rate limit"],
  [529, "Overloaded", "unreachable"],
  [401, "quota", "login"],
  [400, "API key not valid. Please pass a valid API key.", "login"],
  [400, "Your credit balance is too low to access the Anthropic API.", "quota"],
  [429, '{"code":"insufficient_quota"}', "quota"],
  [429, "check your plan and billing details. Please retry in 37.2s.", "rate limit"],
  [400, "You're out of extra usage. Add more at claude.ai/settings/usage and keep going.", "quota"],
  [400, "Third-party apps now draw from your extra usage, not your plan limits.", "quota"],
  [402, "Insufficient credits", "quota"],
  [402, "This would exceed your available credits given your current in-flight requests.", "rate limit"],
  [429, "Rate limit exceeded: free-models-per-day", "quota"],
  [429, '{"quotaId":"GenerateRequestsPerMinutePerProject"} limit: 10. Please retry in 4s.', "rate limit"],
  [400, '{"code":"tool_use_failed","message":"Failed to call a function."}', "malformed call"],
  [429, "Too many tokens per minute", "rate limit"],
  [400, '{"code":"content_filter","message":"Filtered"}', "refusal"],
  [200, "Google prompt blocked: PROHIBITED_CONTENT", "refusal"],
  [400, "unsupported field: safety_identifier", "bad request"],
  [200, "Overloaded", "unreachable"],
  [0, "Connection error.", "unreachable"],
  [0, "Mistral API error (503): no", "unreachable"],
])("%i %s is %s", (status, text, cause) => {
  expect(failed(status, text).cause).toBe(cause);
});

test.each([
  `Failed to parse tool call arguments as JSON: missing closing quote; last read: '"Biopsy'`,
  "Failed to parse input at pos 12: memory_add Biopsy",
  "error parsing tool call: raw='Biopsy', err=invalid character",
])("an error that quotes a call is not repeated: %s", (text) => {
  expect(failed(500, text)).toMatchObject({ cause: "malformed call", error: expect.not.stringContaining("Biopsy") });
});

test.each([
  "refusal",
  "content_filter",
  "incomplete.content_filter",
  "SAFETY",
  "PROHIBITED_CONTENT",
  "guardrail_intervened",
])("the stop reason %s is a refusal", (rawStopReason) => {
  expect(failed(200, "This was declined.", { rawStopReason }).cause).toBe("refusal");
});

test.each([
  [500, "Context size has been exceeded.", undefined],
  [400, "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", 8192],
  [400, "This model's maximum context length is 32768 tokens. However, you requested 40000 tokens", 32_768],
  [400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192.", 8192],
  [
    400,
    "Trying to keep the first 9000 tokens when context the overflows. The model is loaded with context length of only 4096 tokens",
    4096,
  ],
  [422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 16384. Given: 17000", 16_384],
  [400, "the input length exceeds the context length", undefined],
  [400, "prompt is too long: 210000 tokens > 200000 maximum", 200_000],
  [429, "Request too large on tokens per min (TPM): Limit 30000, Requested 35187.", undefined],
])("%i %s is an overflow", (status, text, window) => {
  expect(failed(status, text)).toMatchObject({ cause: "overflow", window });
});

test.each([
  ["MALFORMED_FUNCTION_CALL", "malformed call"],
  ["UNEXPECTED_TOOL_CALL", "malformed call"],
  ["malformed_tool_use", "malformed call"],
  ["OTHER", "server error"],
])("the stop reason %s is not blamed on the request", (rawStopReason, cause) => {
  expect(failed(200, `Provider stopped with: ${rawStopReason}`, { rawStopReason }).cause).toBe(cause);
});

test.each(["limit: 0, model: gemini", '{"quotaId":"GenerateRequestsPerDayPerProject"}'])(
  "Google's short wait is not believed for %s",
  (quota) => {
    expect(failed(429, `${quota} Please retry in 45s.`)).toMatchObject({ cause: "quota", retryAfterMs: undefined });
  },
);

test("the wait is read from seconds, milliseconds, a date and Google's body", () => {
  const wait = (headers, text = "No") => failed(429, text, { headers }).retryAfterMs;
  expect([
    wait({ "retry-after": "7" }),
    wait({ "retry-after-ms": "250" }),
    wait({}, '{"retryDelay": "37s"}'),
    wait({}),
  ]).toEqual([7000, 250, 37_000, undefined]);
  expect(wait({ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() })).toBeGreaterThan(3_000_000);
});

test.each([
  ['401 {"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key"}}', "invalid x-api-key"],
  [JSON.stringify({ error: { message: JSON.stringify({ error: { message: "Quota used" } }, null, 2) } }), "Quota used"],
  ['502 {"code":17,"trace":"cut sh', "HTTP 502 Bad Gateway"],
  ["502 <!DOCTYPE html><title>Oops</title>", "HTTP 502 Bad Gateway"],
  ["OpenAI API error (400): No such field", "No such field"],
  ["400 status code (no body)", "HTTP 400 Bad Request"],
])("%s reads as words", (text, words) => {
  expect(failed(0, text).error).toBe(words);
});

test("no JSON object reaches a person", async () => {
  const body = fc.dictionary(
    fc.constantFrom("error", "message", "detail", "code"),
    fc.oneof(fc.jsonValue(), fc.json()),
    { minKeys: 1 },
  );
  await fc.assert(
    fc.property(body, fc.nat(200), (json, length) => {
      expect(failed(400, `400 ${JSON.stringify(json).slice(0, length + 2)}`).error).not.toMatch(/\{\s*\\?"/);
    }),
    { seed: 1 },
  );
});
