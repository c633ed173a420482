import { z } from "zod";
import { askOllama, isOllama, type Wish } from "./ollama.ts";
import { ask, type Offer, type Server } from "./server.ts";

// A llama.cpp router reports 0 for a model that it has not loaded.
const tokens = z.int().positive().optional().catch(undefined);

const listing = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.string().nullish(),
      meta: z
        .object({ n_ctx: tokens, n_ctx_train: tokens, n_params: z.unknown().optional(), size: z.unknown().optional() })
        .nullish(),
      max_model_len: tokens,
      loaded_context_length: tokens,
      max_context_length: tokens,
    }),
  ),
});
type Entry = z.output<typeof listing>["data"][number];

const llamaProps = z.object({
  default_generation_settings: z.object({ n_ctx: tokens }),
  chat_template: z.string().optional(),
});

/** What the server really gives a model, or undefined if it does not say. Throws when it cannot answer now. */
export async function askForOffer(server: Server, id: string, wish: Wish = {}): Promise<Offer | undefined> {
  const listed = (await ask(server, "models", listing))?.data ?? [];
  // A llama.cpp with one model answers to any name.
  const entry =
    listed.find((each) => each.id === id) ?? (listed.length === 1 && listed[0]?.meta ? listed[0] : undefined);
  if (entry?.max_model_len) return { server: "vLLM", window: entry.max_model_len };
  if (entry?.meta || entry?.owned_by === "llamacpp") return askLlamaCpp(server, entry);
  if (listed.some(({ owned_by }) => owned_by === "library") || (await isOllama(server))) {
    return askOllama(server, id, wish);
  }
  return (await askLmStudio(server, id)) ?? askLlamaCpp(server, { id });
}

/** Both of its figures are for one slot, which is what a request gets. */
async function askLlamaCpp(server: Server, { id, meta }: Entry): Promise<Offer | undefined> {
  const props = await ask(server, `../props?${new URLSearchParams({ model: id, autoload: "false" })}`, llamaProps);
  const window = meta?.n_ctx ?? props?.default_generation_settings.n_ctx;
  if (!window) return undefined;
  const thinking = props?.chat_template?.includes("enable_thinking")
    ? { reasoning: true, compat: { thinkingFormat: "qwen-chat-template" } }
    : undefined;
  const weights = meta?.n_params ? `${meta.n_params} parameters in ${meta.size} bytes` : undefined;
  return { server: "llama.cpp", window, longest: meta?.n_ctx_train, thinking, weights };
}

/** It knows the window only of a model that is loaded. */
async function askLmStudio(server: Server, id: string): Promise<Offer | undefined> {
  const entry = (await ask(server, "../api/v0/models", listing))?.data.find((each) => each.id === id);
  if (!entry?.loaded_context_length) return undefined;
  return { server: "LM Studio", window: entry.loaded_context_length, longest: entry.max_context_length };
}
