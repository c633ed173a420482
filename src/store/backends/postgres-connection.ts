import { Kysely, PostgresDialect, type PostgresPool, PostgresQueryCompiler } from "kysely";
import pg from "pg";
import { isBug } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { markPassing } from "../faults.ts";
import { Store } from "../store.ts";

/** So that no process can keep a lock by being paused in a transaction, or by its machine vanishing. */
export const LET_GO = `
  set idle_in_transaction_session_timeout = '10s'; set tcp_user_timeout = '15s';
  set tcp_keepalives_idle = 5; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 2`;

const POOL_SIZE = 10;

/** What every connection of ours has in common. */
export function connectionTo(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: "roundtable",
    keepAlive: true,
    keepAliveInitialDelayMillis: 5 * SECOND,
    connectionTimeoutMillis: 10 * SECOND,
  };
}

interface Options {
  readOnly?: boolean;
  /** Each query and transaction first waits for this, which may refuse it. */
  admit?: () => Promise<void>;
}

/** Connects on first use. */
export function openPostgresStore(url: string, { readOnly = false, admit = async () => {} }: Options): Store {
  const types = new pg.TypeOverrides();
  // Ids, counts and times are all far below 2^53, and SQLite gives them as numbers.
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);

  // The pool's own timeout would also limit the wait for a free connection, which under load is no fault.
  class Client extends pg.Client {
    constructor() {
      super({ ...connectionTo(url), types });
      this.on("error", ignore);
      const query = this.query.bind(this) as (...args: unknown[]) => Promise<unknown> | undefined;
      Object.assign(this, { query: (...args: unknown[]) => query(...args)?.catch(rethrowClassed) });
    }
  }
  const settings = `${LET_GO}; set default_transaction_read_only = ${readOnly}`;
  const clients = new pg.Pool({ Client, max: POOL_SIZE, onConnect: (client) => client.query(settings) });
  clients.on("error", ignore);
  const pool: PostgresPool = {
    options: clients.options,
    connect: () => admit().then(() => clients.connect().catch(rethrowClassed)),
    end: () => clients.end(),
  };
  const dialect = new PostgresDialect({ pool });
  dialect.createQueryCompiler = () => new Compiler();
  return new Store("postgres", new Kysely({ dialect }));
}

/** By SQLSTATE: 40 is a deadlock; 08, 53 and 57P are a lost connection, a lack of resources and a restart. */
function rethrowClassed(error: unknown): never {
  if (isBug(error)) throw error;
  if (!(error instanceof pg.DatabaseError)) throw markPassing(error, "outage");
  if (/^(40|55P03)/.test(error.code ?? "")) throw markPassing(error, "conflict");
  throw /^(08|53|57P|25P03)/.test(error.code ?? "") ? markPassing(error, "outage") : error;
}

/** A broken connection leaves the pool, and the query that was using it fails with the same error. */
function ignore(): void {}

/** Postgres refuses a NUL in text, which a name or a title from a model may hold. In JSON it is escaped already. */
class Compiler extends PostgresQueryCompiler {
  protected override addParameter(value: unknown): void {
    super.addParameter(typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value);
  }
}
