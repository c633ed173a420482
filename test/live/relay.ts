import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { type Loopback, listenOnLoopback } from "../../src/testing/common/loopback.ts";

export interface ChatBody {
  model: string;
  messages: { role: string; content?: unknown; tool_calls?: { id: string }[]; tool_call_id?: string }[];
  tools?: { function: { name: string } }[];
  response_format?: object;
  [field: string]: unknown;
}

export type Rewrite = (body: ChatBody) => ChatBody;

export interface Exchange {
  purpose: "agent" | "judge" | "summary";
  /** As the bot sent it. */
  body: ChatBody;
  status: number;
  /** The answer's text, in the pieces that it streamed in. */
  pieces: string[];
  promptTokens: number;
  cachedTokens: number;
  raw: string;
}

/** A tiny model rambles, and every token takes time. */
const LONGEST_TEXT = 6;
const LONGEST_JSON = 256;

/** Stands between the bot and a real server, and records the chat requests. It never changes an answer. */
export class Relay {
  readonly exchanges: Exchange[] = [];
  /** Changes to the next requests that declare tools, one each. */
  next: Rewrite[] = [];
  readonly #loopback: Loopback;
  readonly #upstream: string;

  static async start(upstream: string): Promise<Relay> {
    return new Relay(await listenOnLoopback(), upstream);
  }

  private constructor(loopback: Loopback, upstream: string) {
    this.#loopback = loopback;
    this.#upstream = upstream;
    loopback.server.on("request", (request, response) => {
      this.#pass(request, response).catch(() => response.destroy());
    });
  }

  get origin(): string {
    return this.#loopback.origin;
  }

  close(): Promise<void> {
    return this.#loopback.close();
  }

  async #pass(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const sent = await text(request);
    const chat: ChatBody | undefined = request.url === "/v1/chat/completions" ? JSON.parse(sent) : undefined;
    const generating = chat?.stream ? chat : undefined;
    const hangUp = new AbortController();
    response.on("close", () => hangUp.abort());
    const answer = await fetch(this.#upstream + request.url, {
      method: request.method,
      headers: { "content-type": "application/json" },
      body: generating ? JSON.stringify(this.#rewritten(generating)) : sent || undefined,
      signal: hangUp.signal,
    });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "text/plain" });
    let raw = "";
    try {
      for await (const piece of answer.body.pipeThrough(new TextDecoderStream())) {
        raw += piece;
        response.write(piece);
      }
    } finally {
      if (generating) this.exchanges.push(exchangeOf(generating, answer.status, raw));
    }
    response.end();
  }

  #rewritten(body: ChatBody): ChatBody {
    const rewrite = body.tools && this.next.shift();
    if (rewrite) return rewrite(limited(body, LONGEST_JSON));
    // No grammar keeps a confidence between 0 and 1, so the judge's answer is not left to chance.
    return body.response_format ? limited({ ...body, temperature: 0 }, LONGEST_JSON) : limited(body, LONGEST_TEXT);
  }
}

/** Under the name that the bot used, so that a server which ignores that name shows it. */
function limited(body: ChatBody, tokens: number): ChatBody {
  const field = body.max_tokens ? "max_tokens" : "max_completion_tokens";
  return { ...body, [field]: Math.min(Number(body[field] ?? Infinity), tokens) };
}

function exchangeOf(body: ChatBody, status: number, raw: string): Exchange {
  const chunks = [...raw.matchAll(/^data: (\{.*\})\n/gm)].map(([, json]) => JSON.parse(json));
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  return {
    purpose: body.tools ? "agent" : body.response_format ? "judge" : "summary",
    body,
    status,
    pieces: chunks.flatMap(({ choices }) => choices?.[0]?.delta.content || []),
    promptTokens: usage?.prompt_tokens ?? 0,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
    raw,
  };
}
