import type { Api, AssistantMessage, Context, Model, ModelsSimpleStreamOptions } from "@earendil-works/pi-ai";
import type { Level } from "../lib/levels.ts";
import { refOf } from "../lib/model-ref.ts";
import { explain } from "../lib/problem.ts";
import { answerFormat, type Shape } from "./answer-format.ts";
import type { Body } from "./payload.ts";

/** One question to a chat model, outside any conversation. */
export interface Question {
  system: string;
  user: string;
  level: Level;
  /** The JSON object to answer with. Not every server enforces it, so `system` must describe it too. */
  shape?: Shape;
}

/** Throws when there is no answer. */
type Send = (model: Model<Api>, context: Context, options: ModelsSimpleStreamOptions) => Promise<AssistantMessage>;

/** A field that improves the answer, and that a server may refuse. */
interface Extra {
  name: keyof typeof COMPLAINTS;
  add(body: Body): Body;
}

/** How an error names each extra. */
const COMPLAINTS = {
  format: /(response|output)[_ ]?(format|mime)|output_config|text\.format|schema|grammar|structured.output|json.mode/i,
  effort: /reasoning[_. ]effort|think value/i,
  template: /chat_template_kwargs|enable_thinking/i,
};
const BAD_REQUEST = [400, 422];

/** Ollama reads the first, and llama.cpp and vLLM the second. What Pi sends for the model stands. */
const NO_THINKING: Extra[] = [
  { name: "effort", add: (body) => ({ reasoning_effort: "none", ...body }) },
  { name: "template", add: (body) => ({ chat_template_kwargs: { enable_thinking: false }, ...body }) },
];

/** The most tokens that the answer may take. */
const ROOM_TO_ANSWER = 512;
const ROOM_TO_THINK = 4096;

/** Puts questions to models, and learns which fields each one refuses, so that it is refused only once. */
export class Asker {
  readonly #refused = new Map<string, Extra["name"][]>();

  async ask(model: Model<Api>, question: Question, send: Send): Promise<AssistantMessage> {
    const ref = refOf(model);
    const { system, user, level } = question;
    const context: Context = { systemPrompt: system, messages: [{ role: "user", content: user, timestamp: 0 }] };
    const refused = [...(this.#refused.get(ref) ?? [])];
    for (;;) {
      const extras = extrasFor(model, question).filter(({ name }) => !refused.includes(name));
      let status = 0;
      try {
        // Pi keeps 4,096 tokens of a window spare, which would leave a small model no room at all.
        const answer = await send({ ...model, contextWindow: 0 }, context, {
          reasoning: level === "off" ? undefined : level,
          maxTokens: roomFor(model, level),
          onPayload: (payload) => extras.reduce((body, { add }) => add(body), payload as Body),
          onResponse(response) {
            status = response.status;
          },
        });
        // Only an answer without the fields shows that they were the cause.
        this.#refused.set(ref, refused);
        return answer;
      } catch (error) {
        const named = extras.filter(({ name }) => COMPLAINTS[name].test(explain(error)));
        const suspects = named.length === 0 && BAD_REQUEST.includes(status) ? extras : named;
        if (suspects.length === 0) throw error;
        refused.push(...suspects.map(({ name }) => name));
      }
    }
  }
}

function extrasFor(model: Model<Api>, { shape, level }: Question): Extra[] {
  if (!shape) return [];
  const add = answerFormat(model.api, shape);
  const isLocal = mayThinkUnasked(model) && model.cost.input + model.cost.output === 0;
  return [...(add ? [{ name: "format" as const, add }] : []), ...(isLocal && level === "off" ? NO_THINKING : [])];
}

/** Such a server decides for itself whether its model thinks, whatever models.json says. */
function mayThinkUnasked({ api }: Model<Api>): boolean {
  return api === "openai-completions";
}

function roomFor(model: Model<Api>, level: Level): number {
  const wanted = level !== "off" || mayThinkUnasked(model) ? ROOM_TO_THINK : ROOM_TO_ANSWER;
  return Math.min(wanted, model.maxTokens, Math.floor(model.contextWindow / 3));
}
