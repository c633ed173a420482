// Ollama drops the oldest messages of a prompt that does not fit, then cuts into the last, and says nothing. Its OpenAI
// API has no switch for that, but it can show the prompt that it would use, without running the model.
import { z } from "zod";
import { patientFetch } from "../../lib/patient-fetch.ts";
import { DAY } from "../../lib/time.ts";

interface ChatBody {
  messages: { role: string }[];
  max_completion_tokens?: number;
}

const MARK = "roundtable-first-message";
/** The words after the mark keep some room for the answer. */
const CANARY = { role: "user", content: MARK + " and".repeat(256) };
/** What a chat template may add to the text of a request. */
const TEMPLATE_TOKENS = 1024;

const rendered = z.object({ _debug_info: z.object({ rendered_template: z.string() }) });

/** A `fetch` that sends a chat request to `model`, and refuses one that would be cut as other servers do. */
export function sendUncut(model: string, window: number): typeof fetch {
  let canRender = true;
  // Every caller has a limit of its own, and none is longer than this.
  const patient = patientFetch(DAY);
  return async (url, init) => {
    const send = (body: object): Promise<Response> => patient(url, { ...init, body: JSON.stringify(body) });
    // Ollama reads only the older name of the answer's limit.
    const { max_completion_tokens: max_tokens, ...asked }: ChatBody = JSON.parse(String(init?.body));
    const body = { max_tokens, ...asked, model };
    // No token is shorter than a byte.
    if (!canRender || Buffer.byteLength(String(init?.body)) + TEMPLATE_TOKENS < window) return send(body);

    // A message put before all the others is the first to be dropped.
    const first = body.messages.findIndex(({ role }) => role !== "system");
    const messages = body.messages.toSpliced(first, 0, CANARY);
    const trial = await send({ ...body, messages, stream: false, max_tokens: 1, _debug_render_only: true });
    if (!trial.ok) return trial;
    const prompt = rendered.safeParse(await trial.json().catch(() => undefined)).data?._debug_info.rendered_template;
    canRender = prompt !== undefined;
    return prompt === undefined || prompt.includes(MARK) ? send(body) : overflow(window);
  };
}

function overflow(window: number): Response {
  const message = `the request exceeds the available context size (${window} tokens), and Ollama would have cut it`;
  return Response.json({ error: { message, type: "exceed_context_size_error", n_ctx: window } }, { status: 400 });
}
