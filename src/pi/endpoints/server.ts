import type { z } from "zod";
import { unlessThrown } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { resending } from "./resend.ts";

/** A person's own OpenAI-compatible server. */
export interface Server {
  /** Ends in the path of its OpenAI API, usually /v1. */
  baseUrl: string;
  headers: Record<string, string>;
}

/** What a server gives one of its models. */
export interface Offer {
  server: "llama.cpp" | "Ollama" | "vLLM" | "LM Studio";
  /** The tokens that one request and its answer may take. */
  window: number;
  /** What the model was trained for, which no setting raises. */
  longest?: number;
  /** The fields of models.json that turn its thinking on and off, for a model that thinks. */
  thinking?: object;
  /** Tells the weights from others that are served under the same name. */
  weights?: string;
  /** The copy of the model that has this window, and gets its requests. */
  copy?: string;
  /** Sends a chat request, where plain `fetch` would not do. */
  fetch?: typeof fetch;
}

interface Asking {
  body?: object;
  timeoutMs?: number;
}

const PATIENCE = 3 * SECOND;

/**
 * Asks for a path under `baseUrl`, or beside it with `../`. Undefined means that the server has no such answer.
 * Throws when the server cannot answer now, as when it is down or still loading its model.
 */
export async function ask<Answer>(
  { baseUrl, headers }: Server,
  path: string,
  shape: z.ZodType<Answer>,
  { body, timeoutMs = PATIENCE }: Asking = {},
): Promise<Answer | undefined> {
  const response = await resending()(new URL(path, baseUrl.replace(/\/*$/, "/")), {
    method: body ? "POST" : "GET",
    headers: { ...headers, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  });
  const text = await response.text();
  if ([502, 503, 504].includes(response.status)) throw new Error(`${baseUrl} is not ready`);
  return response.ok ? unlessThrown(() => shape.parse(JSON.parse(text))) : undefined;
}
