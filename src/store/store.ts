import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { type InsertObject, type Kysely, sql } from "kysely";
import { isConflict } from "./faults.ts";
import type { Tables } from "./tables.ts";

export type Dialect = "sqlite" | "postgres";

/** For a database whose commits do not wait for the disk. */
export interface Disk {
  flush(): Promise<void>;
  close(): Promise<void>;
}

const MOST_TRIES = 5;

interface Scope {
  db: Kysely<Tables>;
  open: boolean;
  beforeCommit: Map<string, () => Promise<void>>;
  afterCommit: (() => void)[];
}

/**
 * The database. Inside `transaction`, `db` is that transaction, however deep the call: queries need no handle passed
 * down, and cannot deadlock on SQLite's single connection by using the outer one.
 */
export class Store {
  readonly dialect: Dialect;
  readonly #disk: Disk | undefined;
  readonly #root: Kysely<Tables>;
  readonly #scopes = new AsyncLocalStorage<Scope>();
  #dataVersion: number | undefined;

  constructor(dialect: Dialect, db: Kysely<Tables>, disk?: Disk) {
    this.#disk = disk;
    this.dialect = dialect;
    this.#root = db;
  }

  get db(): Kysely<Tables> {
    return this.#scope?.db ?? this.#root;
  }

  /**
   * Joins the transaction that is open, if there is one. `work` must not wait on the network, and is run again if it
   * loses a deadlock.
   */
  async transaction<T>(work: () => Promise<T>): Promise<T> {
    if (this.#scope) return work();
    for (let tries = 1; ; tries++) {
      const afterCommit: Scope["afterCommit"] = [];
      let result: T;
      try {
        result = await this.#root.transaction().execute((db) => this.#within(db, work, afterCommit));
      } catch (error) {
        if (!isConflict(error) || tries === MOST_TRIES) throw error;
        await sleep(Math.random() * 20 * tries);
        continue;
      }
      for (const callback of afterCommit) callback();
      return result;
    }
  }

  /** Reads the database as it is at one moment, for as long as `work` takes, and keeps no writer waiting. */
  snapshot<T>(work: () => Promise<T>): Promise<T> {
    const begin =
      this.dialect === "sqlite" ? sql`begin deferred` : sql`begin isolation level repeatable read read only`;
    return this.#root.connection().execute(async (db) => {
      await begin.execute(db);
      try {
        return await this.#within(db, () => this.takeTime().then(work), []);
      } finally {
        await sql`rollback`.execute(db);
      }
    });
  }

  /** Writes a row, over the one that has the same `key` if there is one. */
  async upsert<Table extends keyof Tables>(table: Table, key: string, row: InsertObject<Tables, Table>): Promise<void> {
    const insert = this.db.insertInto(table).values(row);
    await insert.onConflict((conflict) => conflict.column(key as never).doUpdateSet(row as never)).execute();
  }

  /** Passes over each row whose key is taken. */
  async insertNew<Table extends keyof Tables>(table: Table, rows: InsertObject<Tables, Table>[]): Promise<void> {
    const insert = this.db.insertInto(table).values(rows);
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
  }

  /** Lets the open transaction wait on other things. Postgres would otherwise take its process for a paused one. */
  async takeTime(): Promise<void> {
    if (this.dialect === "postgres") await sql`set local idle_in_transaction_session_timeout = 0`.execute(this.db);
  }

  /**
   * Makes `step` the end of the open transaction, once for each name, or gives it a transaction of its own.
   * Steps run in the order of their names, so the locks that they take cannot deadlock.
   */
  async beforeCommit(name: string, step: () => Promise<void>): Promise<void> {
    await this.transaction(async () => this.#scope?.beforeCommit.set(name, step));
  }

  /** Calls back once the open transaction has committed, or at once outside a transaction. */
  afterCommit(callback: () => void): void {
    if (this.#scope) this.#scope.afterCommit.push(callback);
    else callback();
  }

  /** As `transaction`, and until that ends, others that give the same name wait. SQLite has one writer anyway. */
  exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.transaction(async () => {
      if (this.dialect === "postgres") await sql`select pg_advisory_xact_lock(hashtext(${name}))`.execute(this.db);
      return work();
    });
  }

  /**
   * A commit survives a crash of the process at once, and a power cut after this. Call it when acting on the world
   * outside, so that the database never forgets something that has happened there.
   */
  async flush(): Promise<void> {
    await this.#disk?.flush();
  }

  /** Whether another process may have written since this was last asked. Postgres is not asked, and counts as no. */
  async wasWrittenElsewhere(): Promise<boolean> {
    if (this.dialect !== "sqlite") return false;
    const last = this.#dataVersion;
    const { rows } = await sql<{ data_version: number }>`pragma data_version`.execute(this.db);
    this.#dataVersion = rows[0]?.data_version;
    return this.#dataVersion !== last;
  }

  async close(): Promise<void> {
    await this.#disk?.close();
    await this.#root.destroy();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #within<T>(db: Kysely<Tables>, work: () => Promise<T>, afterCommit: Scope["afterCommit"]): Promise<T> {
    const scope: Scope = { db, open: true, beforeCommit: new Map(), afterCommit };
    try {
      return await this.#scopes.run(scope, async () => {
        const result = await work();
        for (const name of [...scope.beforeCommit.keys()].sort()) await scope.beforeCommit.get(name)?.();
        return result;
      });
    } finally {
      scope.open = false;
    }
  }

  get #scope(): Scope | undefined {
    const scope = this.#scopes.getStore();
    return scope?.open ? scope : undefined;
  }
}

/** For statements with many rows or values. Keep `size` small: SQLite keeps a prepared statement for each length. */
export function* inGroupsOf<Item>(size: number, items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
