import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Loopback, listenOnLoopback } from "../common/loopback.ts";
import { type ChatBody, describeRequest, type ModelRequest } from "./request.ts";

export interface ModelReply {
  text?: string;
  reasoning?: string;
  toolCalls?: { name: string; args?: object }[];
  /** Tokens; `cached` is a part of `input`. The default is 100 in and 20 out. */
  usage?: { input: number; output: number; cached?: number };
  /** Answer with this HTTP error instead. */
  error?: { status: number; message: string; headers?: Record<string, string> };
  /** The `finish_reason`, such as `length` or `content_filter`. */
  finish?: string;
  /** The wait before the first byte. */
  delayMs?: number;
  /** Stream the text word by word, with this wait after each. */
  tokenMs?: number;
  /** More text, for which the stream waits. */
  more?: Promise<string>;
  /** Send the rest of this reply, then stay silent until the client gives up. */
  hang?: boolean;
}

export type ModelScript = (request: ModelRequest) => ModelReply | string | Promise<ModelReply | string>;

/** An OpenAI-compatible server for streamed chat completions that says whatever its script returns. */
export class ScriptedModel {
  readonly apiKey = `scripted-${randomUUID()}`;
  /** May be replaced at any time. */
  script: ModelScript;
  /** Turn this off under load: each request holds a whole conversation. */
  recording = true;
  readonly requests: ModelRequest[] = [];
  /** What the script threw. The client only sees HTTP 400, so a failed assertion would otherwise go unnoticed. */
  readonly errors: unknown[] = [];
  readonly #loopback: Loopback;

  static async start(script: ModelScript): Promise<ScriptedModel> {
    return new ScriptedModel(await listenOnLoopback(), script);
  }

  private constructor(loopback: Loopback, script: ModelScript) {
    this.script = script;
    this.#loopback = loopback;
    loopback.server.on("request", (incoming, response) => {
      this.#serve(incoming, response).catch(() => response.destroy());
    });
  }

  get baseUrl(): string {
    return `${this.#loopback.origin}/v1`;
  }

  /** The content of Pi's models.json for these model entries. A model thinks and sees unless its entry says not. */
  modelsJson(models: { id: string; [field: string]: unknown }[], provider = "scripted"): string {
    const defaults = { reasoning: true, thinkingLevelMap: { off: "none", xhigh: "xhigh" }, input: ["text", "image"] };
    const endpoint = { api: "openai-completions", baseUrl: this.baseUrl, apiKey: this.apiKey };
    const entries = models.map((model) => ({ ...defaults, ...model }));
    return JSON.stringify({ providers: { [provider]: { ...endpoint, models: entries } } }, null, 2);
  }

  close(): Promise<void> {
    return this.#loopback.close();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.url !== "/v1/chat/completions") return refuse(response, 404, `Unknown URL: ${incoming.url}`);
    if (incoming.headers.authorization !== `Bearer ${this.apiKey}`) return refuse(response, 401, "Incorrect API key");
    const request = describeRequest((await json(incoming)) as ChatBody);
    if (this.recording) this.requests.push(request);
    const hangUp = new AbortController();
    response.on("close", () => {
      request.state = response.writableEnded ? "answered" : "aborted";
      hangUp.abort();
    });
    const reply = await this.#runScript(request);
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal: hangUp.signal });
    if (reply.error) return refuse(response, reply.error.status, reply.error.message, reply.error.headers);
    await stream(response, request.model, reply, hangUp.signal);
  }

  async #runScript(request: ModelRequest): Promise<ModelReply> {
    try {
      const reply = await this.script(request);
      return typeof reply === "string" ? { text: reply } : reply;
    } catch (error) {
      this.errors.push(error);
      return { error: { status: 400, message: `The script threw: ${error}` } };
    }
  }
}

function refuse(response: ServerResponse, status: number, message: string, headers = {}): void {
  response
    .writeHead(status, { "content-type": "application/json", ...headers })
    .end(JSON.stringify({ error: { message } }));
}

async function stream(response: ServerResponse, model: string, reply: ModelReply, signal: AbortSignal): Promise<void> {
  const { text = "", toolCalls = [], usage = { input: 100, output: 20 } } = reply;
  const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", model };
  const send = (chunk: object) => response.write(`data: ${JSON.stringify({ ...head, ...chunk })}\n\n`);
  const sendDelta = (delta: object, finish_reason?: string) => send({ choices: [{ index: 0, delta, finish_reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  sendDelta({ role: "assistant", reasoning_content: reply.reasoning });
  for (const content of reply.tokenMs ? text.split(/(?<=\s)(?=\S)/) : [text]) {
    sendDelta({ content });
    if (reply.tokenMs) await sleep(reply.tokenMs, undefined, { signal });
  }
  if (reply.more) sendDelta({ content: await reply.more });
  for (const [index, { name, args = {} }] of toolCalls.entries()) {
    const call = { name, arguments: JSON.stringify(args) };
    sendDelta({ tool_calls: [{ index, id: `call_${randomUUID()}`, type: "function", function: call }] });
  }
  if (reply.hang) return;
  sendDelta({}, reply.finish ?? (toolCalls.length > 0 ? "tool_calls" : "stop"));
  const tokens = { prompt_tokens: usage.input, completion_tokens: usage.output };
  send({ choices: [], usage: { ...tokens, prompt_tokens_details: { cached_tokens: usage.cached ?? 0 } } });
  response.end("data: [DONE]\n\n");
}
