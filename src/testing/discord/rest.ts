import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { accountRoutes } from "./routes/account.ts";
import { channelRoutes } from "./routes/channels.ts";
import { interactionRoutes } from "./routes/interactions.ts";
import { messageRoutes } from "./routes/messages.ts";
import type { Call } from "./routes/route.ts";
import { webhookRoutes } from "./routes/webhooks.ts";
import { DiscordError, fail } from "./world/errors.ts";
import type { Upload } from "./world/records.ts";
import type { World } from "./world/world.ts";

export interface RestRequest extends Call {
  /** Like "POST /channels/123/messages". */
  line: string;
  at: number;
  /** Unset until the request has been handled. */
  status?: number;
}

export interface Fault {
  /** Which requests. A pattern is tried on the request's `line`. */
  on: RegExp | ((request: RestRequest) => boolean);
  /** How many of them; by default all, until the fault is lifted. */
  times?: number;
  /** Wait before handling the request. */
  delayMs?: number;
  /** Handle the request only once this resolves, even if its sender has gone by then. */
  heldUntil?: Promise<unknown>;
  /** Answer with this error instead of handling it. */
  status?: number;
  code?: number;
  /** Answer 429 instead of handling it. */
  retryAfterMs?: number;
  /** Handle it, then reset the connection or leave it hanging. */
  loseAnswer?: "reset" | "hang";
}

interface RestResponse {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

const NEEDS_NO_BOT_TOKEN = /^\w+ \/(attachments|interactions|webhooks\/\d+)\//;
const ANSWERS_CREATED = /^POST \/(guilds\/\d+\/channels|.*\/threads)$/;

export function serveRest(world: World, server: Server) {
  const requests: RestRequest[] = [];
  const refusals: string[] = [];
  /** How many more requests each fault applies to. */
  const faults = new Map<Fault, number>();
  const routes = [accountRoutes, channelRoutes, messageRoutes, interactionRoutes, webhookRoutes]
    .flatMap((routesOf) => Object.entries(routesOf(world)))
    .map(([key, handler]) => ({ pattern: new RegExp(`^${key.replaceAll(/:\w+/g, "([^/]+)")}$`), handler }));
  server.on("request", (incoming, response) => {
    serve(incoming, response).catch((error) => {
      // A client that dies in mid-request has done nothing wrong.
      if (incoming.complete) refusals.push(`${incoming.method} ${incoming.url}: ${error}`);
      response.destroy();
    });
  });

  function inject(fault: Fault): () => void {
    faults.set(fault, fault.times ?? Number.POSITIVE_INFINITY);
    return () => void faults.delete(fault);
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? "", world.origin);
    const line = `${incoming.method} ${url.pathname.replace(/^\/api\/v10/, "").replaceAll("%40", "@")}`;
    const request: RestRequest = { line, query: url.searchParams, at: Date.now(), ...(await readBody(incoming)) };
    requests.push(request);
    const fault = takeFault(request);
    if (fault?.delayMs) await sleep(fault.delayMs, undefined, { ref: false });
    if (fault?.heldUntil) await fault.heldUntil;
    const { status, body, headers } = (fault && faultyAnswer(fault)) ?? handle(request, incoming);
    request.status = status;
    if (fault?.loseAnswer === "reset") incoming.socket.resetAndDestroy();
    if (fault?.loseAnswer) return;
    if (body === undefined || Buffer.isBuffer(body)) response.writeHead(status).end(body);
    else response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  }

  function takeFault(request: RestRequest): Fault | undefined {
    for (const [fault, left] of faults) {
      if (left > 0 && (fault.on instanceof RegExp ? fault.on.test(request.line) : fault.on(request))) {
        faults.set(fault, left - 1);
        return fault;
      }
    }
    return undefined;
  }

  function handle(request: RestRequest, { headers }: IncomingMessage): RestResponse {
    const { line } = request;
    try {
      const { pattern, handler } = routes.find((route) => route.pattern.test(line)) ?? fail("unknownRoute");
      if (!NEEDS_NO_BOT_TOKEN.test(line) && headers.authorization !== `Bot ${world.token}`) fail("unauthorized");
      const body = handler(request, ...(pattern.exec(line)?.slice(1) ?? []));
      return body === undefined ? { status: 204 } : { status: ANSWERS_CREATED.test(line) ? 201 : 200, body };
    } catch (error) {
      if (!(error instanceof DiscordError)) throw error;
      if (error.isRefusal) refusals.push(`${line}: ${error.code} ${error.message}`);
      return { status: error.status, body: { code: error.code, message: error.message } };
    }
  }

  return { requests, refusals, inject };
}

function faultyAnswer({ status, code = 0, retryAfterMs }: Fault): RestResponse | undefined {
  if (status) return { status, body: { code, message: `Injected fault ${status}` } };
  if (retryAfterMs === undefined) return undefined;
  const seconds = retryAfterMs / 1000;
  const bucket = { "x-ratelimit-limit": "5", "x-ratelimit-remaining": "0", "x-ratelimit-reset-after": String(seconds) };
  const headers = { ...bucket, "x-ratelimit-scope": "user", "retry-after": String(Math.ceil(seconds)) };
  const body = { code, message: "You are being rate limited.", retry_after: seconds, global: false };
  return { status: 429, body, headers };
}

async function readBody(incoming: IncomingMessage): Promise<Pick<Call, "body" | "uploads">> {
  const bytes = await buffer(incoming);
  const type = incoming.headers["content-type"] ?? "";
  if (!type.startsWith("multipart/")) return { body: JSON.parse(String(bytes) || "{}"), uploads: [] };
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData();
  const uploads: Upload[] = [];
  for (const part of form.values()) {
    if (typeof part === "string") continue;
    uploads.push({ name: part.name, contentType: part.type, data: Buffer.from(await part.arrayBuffer()) });
  }
  return { body: JSON.parse(String(form.get("payload_json") ?? "{}")), uploads };
}
