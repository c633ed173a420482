import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { atMost } from "../../lib/async.ts";
import type { Log } from "../../lib/log.ts";
import { isBug, Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { markPassing } from "../faults.ts";
import { connectionTo, LET_GO } from "./postgres-connection.ts";

export const CHANNEL = "roundtable";

const PULSE = 5 * SECOND;
const OUTAGE_PATIENCE = 30 * SECOND;
const LOCK_NOT_AVAILABLE = "55P03";

/**
 * The one connection that lasts as long as the process. It hears notifications and holds the claims, so the server
 * frees those when the process dies. A lost connection is made again, and its claims with it. Until that has
 * succeeded another process may have them, which is why every query waits for `confirmed`.
 */
export class Presence extends EventEmitter<{ notified: [payload: string]; back: [] }> {
  readonly #url: string;
  readonly #log: Log;
  readonly #roles = new Set<string>();
  /** Locked beside the claims. While it is taken, they are held by our own lost connection and not by a rival. */
  readonly #mark = crypto.randomUUID();
  readonly #deposed = new AbortController();
  #client: pg.Client | undefined;
  #pulse: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(url: string, log: Log) {
    super();
    this.setMaxListeners(0);
    this.#url = url;
    this.#log = log;
  }

  get deposed(): AbortSignal {
    return this.#deposed.signal;
  }

  async open(): Promise<void> {
    await this.#connect();
    // A connection that has gone silent shows itself only when it is asked something.
    this.#pulse = setInterval(() => {
      const client = this.#client;
      client?.query("select 1").catch((error: unknown) => this.#lose(client, error));
    }, PULSE).unref();
  }

  async claim(role: string): Promise<boolean> {
    await this.confirmed();
    const client = this.#client;
    const won = client !== undefined && (await lock(client, this.#mark)) && (await lock(client, role));
    if (won) this.#roles.add(role);
    return won;
  }

  /** Resolves when the server can be reached and this process still has its claims. */
  async confirmed(): Promise<void> {
    if (this.#client) return;
    const signal = AbortSignal.any([this.deposed, AbortSignal.timeout(OUTAGE_PATIENCE)]);
    await once(this, "back", { signal }).catch(() => {
      this.deposed.throwIfAborted();
      throw markPassing(
        new Problem("database: Postgres cannot be reached.", "Bring it back. Waiting work then carries on."),
        "outage",
      );
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#pulse);
    await atMost(SECOND, Promise.resolve(this.#client?.end()));
  }

  async #connect(): Promise<void> {
    const client = new pg.Client({ ...connectionTo(this.#url), query_timeout: 2 * PULSE });
    client.on("error", (error) => this.#lose(client, error));
    client.on("notification", ({ payload = "" }) => this.emit("notified", payload));
    try {
      await client.connect();
      // A process that has just been killed needs a moment to lose its locks.
      await client.query(`${LET_GO}; set lock_timeout = '2s'; listen ${CHANNEL}`);
      if (this.#roles.size > 0 && !(await lock(client, this.#mark))) {
        throw new Error("Postgres has not yet noticed that the last connection is gone.");
      }
      for (const role of this.#roles) if (!(await lock(client, role))) this.#deposed.abort(takenOver(role));
      this.deposed.throwIfAborted();
    } catch (error) {
      void client.end();
      throw error;
    }
    if (this.#closed) await client.end();
    else this.#client = client;
  }

  #lose(client: pg.Client, error: unknown): void {
    if (this.#client !== client || this.#closed) return;
    this.#client = undefined;
    this.#log.warn({ err: error }, "the connection to Postgres was lost; connecting again");
    void client.end();
    void this.#reconnect();
  }

  async #reconnect(): Promise<void> {
    while (!this.#closed && !this.deposed.aborted) {
      try {
        await this.#connect();
      } catch (error) {
        if (isBug(error)) this.#log.error({ err: error }, "a fault in the bot keeps it from connecting to Postgres");
        else this.#log.debug({ err: error }, "Postgres is still out of reach");
        await sleep(SECOND);
        continue;
      }
      this.#log.info("connected to Postgres again");
      this.emit("back");
      return;
    }
  }
}

async function lock(client: pg.Client, role: string): Promise<boolean> {
  try {
    // Locks with two keys are apart from those with one, which `Store.exclusively` takes.
    await client.query("select pg_advisory_lock(hashtext($1), hashtext($2))", [CHANNEL, role]);
    return true;
  } catch (error) {
    if (error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE) return false;
    throw error;
  }
}

function takenOver(role: string): Problem {
  return new Problem(
    `another roundtable ${role} took over while this one was cut off from Postgres.`,
    `Run one roundtable ${role} for each database. Start this one again only if no other is running.`,
  );
}
