// Ollama's OpenAI API takes no window. A model gets its own `num_ctx`, or else the server's default, which is 4,096 on
// most machines and is told only while the model is loaded. So requests go to a copy whose `num_ctx` is known.
import { z } from "zod";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { sendUncut } from "./ollama-chat.ts";
import { ask, type Offer, type Server } from "./server.ts";
import { SMALLEST_WINDOW } from "./too-small.ts";

export interface Wish {
  /** The window to arrange, on a server that lets a client choose. */
  window?: number;
  /** Whether the model may be loaded, to see if the server's default is larger than ours. */
  mayLoad?: boolean;
}

/** Room to work in, at a cost in memory that a machine with Ollama's smallest default can bear. */
const DEFAULT_WINDOW = 16_384;
const COPY = /-roundtable-\d+$/;
/** It refuses the level `minimal`. */
const THINKING = { reasoning: true, thinkingLevelMap: { off: "none", minimal: null } };

const details = z.object({
  parameters: z.string().default(""),
  modelfile: z.string().default(""),
  model_info: z.record(z.string(), z.unknown()).nullish(),
  capabilities: z.array(z.string()).default([]),
  remote_host: z.string().optional(),
});
const running = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })) });

export async function isOllama(server: Server): Promise<boolean> {
  return (await ask(server, "../api/version", z.object({ version: z.string() }))) !== undefined;
}

export function isCopy(id: string): boolean {
  return COPY.test(id);
}

export async function askOllama(server: Server, id: string, wish: Wish): Promise<Offer | undefined> {
  const shown = await ask(server, "../api/show", details, { body: { model: id }, timeoutMs: 10 * SECOND });
  if (!shown) return undefined;
  const info = shown.model_info ?? {};
  const longest = Number(info[`${info["general.architecture"]}.context_length`]) || undefined;
  const thinking = shown.capabilities.includes("thinking") ? THINKING : undefined;
  // A cloud model runs elsewhere, with all of its window.
  if (shown.remote_host) return longest ? { server: "Ollama", window: longest, longest, thinking } : undefined;

  const capped = (tokens: number): number => Math.min(tokens, longest ?? tokens);
  const weights = /^FROM .*(sha256.[\da-f]{64})/m.exec(shown.modelfile)?.[1];
  const offer = (window: number, copy?: string): Offer => {
    return { server: "Ollama", window, longest, thinking, weights, copy, fetch: sendUncut(copy ?? id, window) };
  };
  const own = capped(Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters)?.[1] ?? 0));
  if (own >= capped(wish.window ?? SMALLEST_WINDOW)) return offer(own);

  const loaded = wish.mayLoad ? await windowOnceLoaded(server, id).catch(() => undefined) : undefined;
  const window = capped(wish.window ?? Math.max(DEFAULT_WINDOW, loaded ?? 0));
  if (window < SMALLEST_WINDOW) return offer(window);
  const copy = await makeCopy(server, id, window);
  if (copy) return offer(window, copy);
  const given = own || loaded || (await windowOnceLoaded(server, id));
  return given ? offer(given) : undefined;
}

/** A copy shares the weights, and making it again follows a model that was pulled anew. */
async function makeCopy(server: Server, id: string, window: number): Promise<string | undefined> {
  const model = `${withTag(id).replace(COPY, "")}-roundtable-${window}`;
  const body = { model, from: id, parameters: { num_ctx: window }, stream: false };
  const made = await ask(server, "../api/create", z.object({ status: z.literal("success") }), {
    body,
    timeoutMs: 30 * SECOND,
  });
  return made && model;
}

async function windowOnceLoaded(server: Server, id: string): Promise<number | undefined> {
  await ask(server, "../api/generate", z.unknown(), { body: { model: id, stream: false }, timeoutMs: MINUTE });
  const models = (await ask(server, "../api/ps", running))?.models ?? [];
  // Models with the same weights and window share a process, which keeps the name that loaded it.
  return models.find(({ name }) => withTag(name).replace(COPY, "") === withTag(id))?.context_length;
}

function withTag(id: string): string {
  return /:[^/]*$/.test(id) ? id : `${id}:latest`;
}
