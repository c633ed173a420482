// Pi has no audio. This speaks OpenAI's /audio/transcriptions, with Pi's login where it goes to the agents' provider.

import { z } from "zod";
import type { Config } from "../config/schema.ts";
import { splitRef } from "../lib/model-ref.ts";
import { explain } from "../lib/problem.ts";
import { brief } from "../lib/text/words.ts";
import type { Models } from "./models.ts";

export interface Transcriber {
  /** Names its queue in the meter. */
  provider: string;
  model: string;
  language?: string;
  usdPerMinute: number;
  /** For people. */
  where: string;
  address(): Promise<{ baseUrl: string; apiKey?: string }>;
}

export interface Recording {
  /** Servers go by its ending. */
  name: string;
  bytes: Uint8Array;
}

/** The server has answered, and did not take the recording. Another form of it may do. */
export class AudioRefused extends Error {}

/** The providers that are known to transcribe: each model's list price in USD a minute, and the default model first. */
const PRICES = new Map<string, Record<string, number>>([
  [
    "openai",
    { "gpt-transcribe": 0.0045, "gpt-4o-mini-transcribe": 0.003, "gpt-4o-transcribe": 0.006, "whisper-1": 0.006 },
  ],
  ["groq", { "whisper-large-v3-turbo": 0.04 / 60, "whisper-large-v3": 0.111 / 60 }],
]);
/** The name that other servers answer to, whatever model they run. */
const ELSEWHERE = { "whisper-1": 0 };

const answer = z.looseObject({
  text: z.string(),
  duration: z.coerce.number().optional().catch(undefined),
  usage: z.object({ seconds: z.number() }).optional().catch(undefined),
});

/** A model that is not listed is counted at the provider's highest price. */
function priced(prices: Record<string, number>, chosen?: string): Pick<Transcriber, "model" | "usdPerMinute"> {
  const model = chosen ?? Object.keys(prices)[0] ?? "";
  return { model, usdPerMinute: new Map(Object.entries(prices)).get(model) ?? Math.max(...Object.values(prices)) };
}

/** Undefined where audio is to go nowhere. A provider's key never goes to an address from `transcription`. */
export function transcriberOf({ transcription, model: ref }: Config, models: Models): Transcriber | undefined {
  const { baseUrl, apiKey, model, language } = transcription;
  if (baseUrl) {
    const { host } = new URL(baseUrl);
    const prices = PRICES.get(/^api\.(openai|groq)\.com$/.exec(host)?.[1] ?? "") ?? ELSEWHERE;
    const address = async (): ReturnType<Transcriber["address"]> => ({ baseUrl, apiKey });
    return { ...priced(prices, model), provider: host, language, where: host, address };
  }
  const [provider] = splitRef(ref);
  const chat = models.chat(ref);
  const prices = PRICES.get(provider);
  // A subscription does not cover transcription.
  const hasKey = apiKey || (models.hasLogin(provider) && !models.runtime.isUsingOAuth(provider));
  if (!prices || !chat || !hasKey) return undefined;
  return {
    ...priced(prices, model),
    ...{ provider, language, where: provider },
    address: async () => ({
      baseUrl: chat.baseUrl,
      apiKey: apiKey ?? (await models.runtime.getAuth(chat))?.auth.apiKey,
    }),
  };
}

/** Errors complete the sentence "It was skipped because". */
export async function transcribe(
  { model, language, usdPerMinute, where, address }: Transcriber,
  { name, bytes }: Recording,
  signal: AbortSignal,
  send: typeof fetch,
): Promise<{ text: string; usd: number }> {
  const { baseUrl, apiKey } = await address();
  const body = new FormData();
  body.set("file", new Blob([new Uint8Array(bytes)]), name);
  body.set("model", model);
  // Only the long form states the duration, and only Whisper models have it.
  body.set("response_format", usdPerMinute > 0 && model.includes("whisper") ? "verbose_json" : "json");
  if (language) body.set(model.startsWith("gpt-transcribe") ? "languages[]" : "language", language);
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : undefined;
  const url = `${baseUrl.replace(/\/+$/, "").replace(/\/audio\/transcriptions$/, "")}/audio/transcriptions`;
  const response = await send(url, { method: "POST", headers, body, signal, redirect: "error" }).catch((cause) => {
    const reason = signal.aborted ? "no answer in time" : explain(cause.cause ?? cause);
    throw new Error(`${where} could not be reached to transcribe it (${reason}); check transcription.baseUrl`, {
      cause,
    });
  });
  const raw = await response.text();
  const { data } = answer.safeParse(await new Response(raw).json().catch(() => undefined));
  if (response.ok && data) return { text: data.text, usd: (secondsOf(data, bytes) / 60) * usdPerMinute };
  const { status } = response;
  const reason = `${where} did not transcribe it (${status}: ${brief(raw, 200)})`;
  if (status === 401 || status === 403)
    throw new Error(`${where} refused the key (${status}); check transcription.apiKey`);
  if (status === 404) throw new Error(`${reason}; check transcription.baseUrl and transcription.model`);
  // whisper.cpp refuses with 200.
  throw [200, 400, 415, 422, 500].includes(status) ? new AudioRefused(reason) : new Error(reason);
}

/** Where the answer does not say, the size stands in: at a WAV file's own rate, or at a voice message's 32 kbit/s. */
function secondsOf({ usage, duration }: z.output<typeof answer>, bytes: Uint8Array): number {
  const head = Buffer.from(bytes.subarray(0, 32));
  const isWav = head.length === 32 && head.toString("latin1", 8, 16) === "WAVEfmt ";
  return usage?.seconds ?? duration ?? bytes.length / ((isWav && head.readUInt32LE(28)) || 4000);
}
