import type { Api, Context, Model, ModelsSimpleStreamOptions } from "@earendil-works/pi-ai";
import type { Level } from "../thinking/levels.ts";

/** One question to a chat model, outside any conversation. */
export interface Question {
  system: string;
  user: string;
  level: Level;
}

/** The most tokens that the answer may take. */
const ROOM_TO_ANSWER = 512;
const ROOM_TO_THINK = 4096;

export function requestFor(
  model: Model<Api>,
  { system, user, level }: Question,
): { context: Context; options: ModelsSimpleStreamOptions } {
  const reasoning = level === "off" ? undefined : level;
  const maxTokens = Math.min(model.maxTokens, reasoning ? ROOM_TO_THINK : ROOM_TO_ANSWER);
  return {
    context: { systemPrompt: system, messages: [{ role: "user", content: user, timestamp: 0 }] },
    options: { reasoning, maxTokens },
  };
}
