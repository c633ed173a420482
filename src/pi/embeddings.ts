// Pi has no embeddings. This speaks OpenAI's /embeddings, which llama.cpp, Ollama and most hosted providers serve too.
import { z } from "zod";
import type { Config } from "../config/schema.ts";
import { NO_SPEND, type Spend } from "../lib/meter.ts";
import { explain, unlessThrown } from "../lib/problem.ts";
import { brief } from "../lib/text/words.ts";

export interface Embedder {
  url: string;
  model: string;
  apiKey?: string;
  usdPerMillionTokens: number;
  /** For people, and the name of its queue in the meter. */
  where: string;
}

/** The server has refused the request for its size. */
export class TooLarge extends Error {}

/** OpenAI's list prices, in USD for a million tokens. */
const PRICES = new Map(
  Object.entries({ "text-embedding-3-small": 0.02, "text-embedding-3-large": 0.13, "text-embedding-ada-002": 0.1 }),
);
const ABOUT_SIZE =
  /too (large|long|many (tokens|inputs))|(context|input) (length|size)|batch size|(less than|max(imum)?|at most) \d+ (tokens|inputs|items)/i;

const answer = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
  usage: z
    .object({ prompt_tokens: z.number(), total_tokens: z.number(), cost: z.number() })
    .partial()
    .optional()
    .catch(undefined),
});

export function embedderOf({
  embeddings: { baseUrl, model, apiKey, usdPerMillionTokens },
}: Config): Embedder | undefined {
  if (!baseUrl || !model) return undefined;
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/(\/embeddings)?\/*$/, "/embeddings");
  const price = usdPerMillionTokens ?? PRICES.get(model.replace(/^openai\//, "")) ?? 0;
  return { url: url.href, model, apiKey, usdPerMillionTokens: price, where: url.host };
}

/** A vector for each text. Errors complete a sentence that ends in "because". */
export async function embed(
  { url, model, apiKey, usdPerMillionTokens, where }: Embedder,
  texts: string[],
  signal: AbortSignal,
  send: typeof fetch,
): Promise<{ vectors: number[][]; spend: Spend }> {
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const body = JSON.stringify({ model, input: texts });
  const response = await send(url, { method: "POST", headers, body, signal, redirect: "error" }).catch((cause) => {
    const reason = signal.aborted ? "no answer in time" : explain(cause.cause ?? cause);
    throw new Error(`${where} could not be reached (${reason})`, { cause });
  });
  const [raw, { status }] = [await response.text(), response];
  const { data: parsed } = answer.safeParse(unlessThrown(() => JSON.parse(raw)));
  if (!response.ok || parsed?.data.length !== texts.length) {
    const reason = `${where} gave no embeddings (${status}: ${brief(raw, 200)})`;
    // llama.cpp refuses a long text with 500.
    const isTooLarge = status === 413 || ([400, 422, 500].includes(status) && ABOUT_SIZE.test(raw));
    throw isTooLarge ? new TooLarge(reason) : new Error(reason);
  }
  const { data, usage } = parsed;
  const input = Math.ceil(usage?.prompt_tokens ?? usage?.total_tokens ?? texts.join("").length / 4);
  return {
    vectors: data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding),
    spend: { ...NO_SPEND, input, usd: usage?.cost ?? (input * usdPerMillionTokens) / 1e6 },
  };
}
