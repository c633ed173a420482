import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { sql } from "kysely";
import { Registry } from "prom-client";
import type { Base } from "../../base.ts";
import type { Hooks } from "../../core/hooks.ts";
import type { HttpReply } from "../../core/surface-hooks.ts";
import { untilAborted } from "../../lib/async.ts";
import { SECOND } from "../../lib/time.ts";
import { listen } from "./listen.ts";
import { processMetrics, storeMetrics } from "./metrics.ts";

const DATABASE_PATIENCE = 3 * SECOND;

export interface Watched {
  /** What must hold, besides that the database answers. */
  checks: Record<string, () => boolean>;
  /** Whether the whole bot has nothing left to do. Only the process that leads can tell. */
  isIdle?(): Promise<boolean>;
  /** For the paths that features serve. It gives undefined until the app is built. */
  hooks?(): Hooks | undefined;
  /** Only one process reports the whole bot's figures, so that a sum over processes counts them once. */
  leads: boolean;
}

const NOT_FOUND: HttpReply = { status: 404, body: "Not found.\n" };
const STARTING: HttpReply = { status: 503, body: "The bot is starting.\n", headers: { "retry-after": "5" } };

/** Serves `http.port` for as long as the process lives. Neither /healthz nor /metrics holds a name or a word of any chat. */
export async function serveMonitor({ config, log, backend }: Base, watched: Watched): Promise<void> {
  const { store } = backend;
  const database = async (): Promise<boolean> => (await ifInTime(sql`select 1`.execute(store.db))) !== undefined;
  const checks = { database, ...watched.checks };
  const { isIdle } = watched;
  const ownMetrics = processMetrics(checks, isIdle && (async () => (await ifInTime(isIdle())) === true));

  async function health(): Promise<HttpReply> {
    const results: Record<string, boolean> = {};
    for (const [name, passes] of Object.entries(checks)) results[name] = await passes();
    const ok = Object.values(results).every(Boolean);
    return {
      status: ok ? 200 : 503,
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ok, ...results }),
    };
  }

  /** The process's figures matter most when the database is out of reach, so they are served without the rest. */
  async function metrics(): Promise<HttpReply> {
    const stored = watched.leads ? ifInTime(storeMetrics(store).then((registry) => registry.metrics())) : undefined;
    const parts = await Promise.all([ownMetrics.metrics(), stored]);
    return {
      status: 200,
      headers: { "content-type": Registry.PROMETHEUS_CONTENT_TYPE },
      body: parts.filter(Boolean).join("\n"),
    };
  }

  async function ofFeatures(request: IncomingMessage): Promise<HttpReply> {
    const hooks = watched.hooks?.();
    if (watched.hooks && !hooks && request.method === "POST") return STARTING;
    return (await hooks?.serve(request)) ?? NOT_FOUND;
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url = "" } = request;
    const path = method === "GET" || method === "HEAD" ? url.replace(/\?.*/, "") : undefined;
    const page = path === "/healthz" ? health : path === "/metrics" ? metrics : ofFeatures;
    const { status, headers, body } = await page(request);
    response.writeHead(status, { "content-type": "text/plain", ...headers }).end(body);
    // What is left of a refused body is thrown away, so that its sender gets as far as reading the answer.
    request.resume();
  }

  const server = createServer({ requestTimeout: 30 * SECOND }, (request, response) => {
    respond(request, response).catch((error: unknown) => {
      log.warn({ err: error }, "an HTTP request failed");
      response.writeHead(500).end();
    });
  });
  log.info(await listen(server, config.http), "serving /healthz and /metrics");
}

function ifInTime<T>(query: Promise<T>): Promise<T | undefined> {
  return untilAborted(query, AbortSignal.timeout(DATABASE_PATIENCE)).catch(() => undefined);
}
