import { Problem } from "../../lib/problem.ts";
import type { Offer } from "./server.ts";

/** The prompt, the everyday tools, a summary and an answer need this much. */
export const SMALLEST_WINDOW = 8192;

const HOW_TO_RAISE: Record<Offer["server"], string> = {
  "llama.cpp": "Start llama-server with --ctx-size 16384 or more. With --parallel, each slot gets only its share.",
  Ollama: "Start Ollama with OLLAMA_CONTEXT_LENGTH=16384 or more, and raise any num_ctx in the model's Modelfile.",
  vLLM: "Start vLLM with --max-model-len 16384 or more.",
  "LM Studio": "Load the model in LM Studio with a context length of 16384 or more.",
};

export function tooSmall(model: string, window: number, fix: string): Problem {
  const [has, needs] = [window, SMALLEST_WINDOW].map((tokens) => tokens.toLocaleString("en-US"));
  return new Problem(`${model} has a window of ${has} tokens, and needs at least ${needs}.`, fix);
}

export function howToRaise(offer?: Offer): string {
  if (!offer) return "Start its server with a context length of 16384 or more.";
  if (offer.longest && offer.longest < SMALLEST_WINDOW) return "It was trained for no more, so choose another model.";
  return HOW_TO_RAISE[offer.server];
}
