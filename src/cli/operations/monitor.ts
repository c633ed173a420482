import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { sql } from "kysely";
import { Registry } from "prom-client";
import type { Base } from "../../base.ts";
import { untilAborted } from "../../lib/async.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { processMetrics, storeMetrics } from "./metrics.ts";

const DATABASE_PATIENCE = 3 * SECOND;

export interface Watched {
  /** What must hold, besides that the database answers. */
  checks: Record<string, () => boolean>;
  /** Whether the whole bot has nothing left to do. Only the process that leads can tell. */
  isIdle?(): Promise<boolean>;
  /** Only one process reports the whole bot's figures, so that a sum over processes counts them once. */
  leads: boolean;
}

interface Reply {
  status: number;
  type: string;
  body: string;
}

/** Serves /healthz and /metrics for as long as the process lives. Neither holds a name or a word of any chat. */
export async function serveMonitor({ config, log, backend }: Base, watched: Watched): Promise<void> {
  const { store } = backend;
  const { port, host = "127.0.0.1" } = config.http;
  const database = async (): Promise<boolean> => (await ifInTime(sql`select 1`.execute(store.db))) !== undefined;
  const checks = { database, ...watched.checks };
  const { isIdle } = watched;
  const ownMetrics = processMetrics(checks, isIdle && (async () => (await ifInTime(isIdle())) === true));

  async function health(): Promise<Reply> {
    const results: Record<string, boolean> = {};
    for (const [name, passes] of Object.entries(checks)) results[name] = await passes();
    const ok = Object.values(results).every(Boolean);
    return { status: ok ? 200 : 503, type: "application/json", body: JSON.stringify({ ok, ...results }) };
  }

  /** The process's figures matter most when the database is out of reach, so they are served without the rest. */
  async function metrics(): Promise<Reply> {
    const stored = watched.leads ? ifInTime(storeMetrics(store).then((registry) => registry.metrics())) : undefined;
    const parts = await Promise.all([ownMetrics.metrics(), stored]);
    return { status: 200, type: Registry.PROMETHEUS_CONTENT_TYPE, body: parts.filter(Boolean).join("\n") };
  }

  const pages = new Map([
    ["/healthz", health],
    ["/metrics", metrics],
  ]);

  async function respond({ method, url = "" }: IncomingMessage, response: ServerResponse): Promise<void> {
    const page = method === "GET" || method === "HEAD" ? pages.get(url.replace(/\?.*/, "")) : undefined;
    const { status, type, body } = (await page?.()) ?? { status: 404, type: "text/plain", body: "Not found.\n" };
    response.writeHead(status, { "content-type": type }).end(body);
  }

  const server = createServer((request, response) => {
    respond(request, response).catch((error: unknown) => {
      log.warn({ err: error }, "a health or metrics request failed");
      response.writeHead(500).end();
    });
  });
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new Problem(
      `config http.port: cannot listen on ${host}:${port}: ${explain(cause)}.`,
      "Give each process a free port of its own, and check that http.host is an address of this machine.",
      { cause },
    );
  });
  log.info({ host, port }, "serving /healthz and /metrics");
}

function ifInTime<T>(query: Promise<T>): Promise<T | undefined> {
  return untilAborted(query, AbortSignal.timeout(DATABASE_PATIENCE)).catch(() => undefined);
}
