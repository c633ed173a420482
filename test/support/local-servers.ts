// Stand-ins for people's own servers. Those for llama.cpp and Ollama copy what b9222 and 0.24.0 answered.
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";

export interface Body {
  model: string;
  messages: { role: string; content: string }[];
  from?: string;
  parameters?: { num_ctx: number };
  [field: string]: unknown;
}

/** By path. A route gives JSON or a whole response; a path without one is not found. */
type Routes = Record<string, ((body: Body) => object) | undefined>;

export async function serve(routes: Routes) {
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const requests: { path: string; authorization?: string }[] = [];
  server.on("request", async (request, response) => {
    const path = new URL(request.url ?? "", origin).pathname;
    requests.push({ path, authorization: request.headers.authorization });
    const given = routes[path]?.(JSON.parse((await text(request)) || "{}")) ?? refusal(404, "404 page not found");
    const answer = given instanceof Response ? given : Response.json(given);
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  return { baseUrl: `${origin}/v1`, routes, requests };
}

export function refusal(status: number, error: string): Response {
  return Response.json({ error }, { status });
}

export function streamed(content: string, model?: string): Response {
  const chunk = { model, choices: [{ index: 0, delta: { content }, finish_reason: "stop" }] };
  const headers = { "content-type": "text/event-stream" };
  return new Response(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`, { headers });
}

export function llamaCpp(n_ctx: number, chat_template = "{{ messages }}", n_params = 135_000_000): Routes {
  const meta = { n_ctx, n_ctx_train: 262_144, n_params, size: n_params };
  return {
    "/v1/models": () => ({ data: [{ id: "main", owned_by: "llamacpp", meta }] }),
    "/props": () => ({ default_generation_settings: { n_ctx }, total_slots: 2, chat_template }),
  };
}

interface OllamaModel {
  trained: number;
  numCtx?: number;
  thinks?: boolean;
}

/** A token is a word. Like Ollama, it drops the oldest messages that do not fit, and says nothing. */
export async function ollama(installed: Record<string, OllamaModel>, defaultWindow = 4096) {
  const models = new Map(Object.entries(installed));
  const loaded: { name: string; context_length: number }[] = [];
  const answered: { body: Body; wasCut: boolean }[] = [];
  const tagged = (name: string) => (name.includes(":") ? name : `${name}:latest`);
  const withModel = (route: (model: OllamaModel, window: number, body: Body) => object) => (body: Body) => {
    const model = models.get(tagged(body.from ?? body.model));
    if (!model) return refusal(404, `model '${body.model}' not found`);
    return route(model, Math.min(model.numCtx ?? defaultWindow, model.trained), body);
  };
  const server = await serve({
    "/v1/models": () => ({ data: [...models.keys()].map((id) => ({ id, owned_by: "library" })) }),
    "/api/version": () => ({ version: "0.24.0" }),
    "/api/ps": () => ({ models: loaded }),
    "/api/show": withModel(({ trained, numCtx, thinks }) => ({
      parameters: `stop                           "<|im_end|>"${numCtx ? `\nnum_ctx                        ${numCtx}` : ""}`,
      model_info: { "general.architecture": "llama", "llama.context_length": trained },
      capabilities: ["completion", "tools", ...(thinks ? ["thinking"] : [])],
    })),
    "/api/generate": withModel((_, window, body) => {
      loaded.push({ name: tagged(body.model), context_length: window });
      return { done: true, done_reason: "load" };
    }),
    "/api/create": withModel((model, _, body) => {
      models.set(body.model, { ...model, numCtx: body.parameters?.num_ctx });
      return { status: "success" };
    }),
    "/v1/chat/completions": withModel((_, window, body) => {
      const render = (from: number) =>
        body.messages.flatMap(({ role, content }, at) => (role === "system" || at >= from ? content : [])).join(" ");
      const fits = (from: number) => render(from).split(" ").length <= window;
      const from = body.messages.findIndex((_, at) => fits(at) || at === body.messages.length - 1);
      if (body._debug_render_only) return { _debug_info: { rendered_template: render(from) } };
      answered.push({ body, wasCut: !fits(0) });
      return streamed("Hello.", body.model);
    }),
  });
  return { ...server, models, answered };
}
