import { AsyncLocalStorage } from "node:async_hooks";
import { type Kysely, sql } from "kysely";
import type { Tables } from "./tables.ts";

export type Dialect = "sqlite" | "postgres";

interface Scope {
  db: Kysely<Tables>;
  open: boolean;
  afterCommit: (() => void)[];
}

/**
 * The database. Inside `transaction`, `db` is that transaction, however deep the call: queries need no handle passed
 * down, and cannot deadlock on SQLite's single connection by using the outer one.
 */
export class Store {
  readonly dialect: Dialect;
  /**
   * A commit survives a crash of the process at once, and a power cut after this. Call it before acting on the world
   * outside, so that the database never forgets something that has happened there.
   */
  readonly flush: () => Promise<void>;
  readonly #root: Kysely<Tables>;
  readonly #scopes = new AsyncLocalStorage<Scope>();

  constructor(dialect: Dialect, db: Kysely<Tables>, flush: () => Promise<void> = async () => {}) {
    this.flush = flush;
    this.dialect = dialect;
    this.#root = db;
  }

  get db(): Kysely<Tables> {
    return this.#scope?.db ?? this.#root;
  }

  /** Joins the transaction that is open, if there is one. `work` must not wait on the network. */
  async transaction<T>(work: () => Promise<T>): Promise<T> {
    if (this.#scope) return work();
    const afterCommit: Scope["afterCommit"] = [];
    const result = await this.#root.transaction().execute(async (db) => {
      const scope = { db, open: true, afterCommit };
      try {
        return await this.#scopes.run(scope, work);
      } finally {
        scope.open = false;
      }
    });
    for (const callback of afterCommit) callback();
    return result;
  }

  /** Calls back once the open transaction has committed, or at once outside a transaction. */
  afterCommit(callback: () => void): void {
    if (this.#scope) this.#scope.afterCommit.push(callback);
    else callback();
  }

  /** Until the open transaction ends, others that exclude the same name wait. SQLite has one writer anyway. */
  async exclude(name: string): Promise<void> {
    if (this.dialect === "postgres") await sql`select pg_advisory_xact_lock(hashtext(${name}))`.execute(this.db);
  }

  close(): Promise<void> {
    return this.#root.destroy();
  }

  get #scope(): Scope | undefined {
    const scope = this.#scopes.getStore();
    return scope?.open ? scope : undefined;
  }
}
