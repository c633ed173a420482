import { chmodSync, closeSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { Kysely, type SqliteDatabase, SqliteDialect, SqliteQueryCompiler, type SqliteStatement } from "kysely";
import { lazy } from "../../lib/async.ts";
import { Problem } from "../../lib/problem.ts";
import { markPassing } from "../faults.ts";
import { type Disk, Store } from "../store.ts";

export const DATABASE_FILE = "roundtable.db";

const SQLITE_BUSY = 5;
const SQLITE_IOERR = 10;
const SQLITE_FULL = 13;

/** Opens the file, creating it readable by this user only. SQLite gives its journal the same mode. */
export function openSqlite(path: string): Store {
  closeSync(openSync(path, "a", 0o600));
  chmodSync(path, 0o600);
  const database = new DatabaseSync(path, { timeout: 10_000 });
  classingFaults(() => database.exec("pragma journal_mode = wal; pragma synchronous = normal"));
  // `synchronous = full` would do this at every commit, and on the main thread.
  const journal = lazy(() => open(`${path}-wal`, "r+"));
  return storeOver(database, {
    flush: async () => (await journal()).datasync(),
    close: async () => (await journal.loaded())?.close(),
  });
}

export function storeOver(database: DatabaseSync, disk?: Disk): Store {
  const dialect = new SqliteDialect({ database: adapt(database) });
  dialect.createQueryCompiler = () => new Compiler();
  return new Store("sqlite", new Kysely({ dialect }), disk);
}

/** Holds a lock that the system frees however this process ends. Gives undefined when another process has it. */
export function lockFile(path: string): { release(): void } | undefined {
  const lock = new DatabaseSync(path);
  try {
    lock.exec("pragma journal_mode = memory; begin exclusive");
    return { release: () => lock.close() };
  } catch (error) {
    lock.close();
    if (resultCode(error) === SQLITE_BUSY) return undefined;
    throw error;
  }
}

/** SQLite plans a statement again at every run if a bare `?` might change the plan. The plus sign hides it. */
class Compiler extends SqliteQueryCompiler {
  protected override getCurrentParameterPlaceholder(): string {
    return "+?";
  }
}

function adapt(database: DatabaseSync): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  return {
    close: () => database.close(),
    get inTransaction() {
      return database.isTransaction;
    },
    prepare(text) {
      if (statements.size > 500) statements.clear();
      // A deferred transaction fails, without waiting, when it comes to write after another process has.
      const source = text === "begin" ? "begin immediate" : text;
      // The first statement makes the journal's index, so even one that only reads needs room.
      const statement = statements.get(text) ?? wrap(classingFaults(() => database.prepare(source)));
      statements.set(text, statement);
      return statement;
    },
  };
}

function wrap(statement: StatementSync): SqliteStatement {
  return {
    reader: statement.columns().length > 0,
    all: (values) => classingFaults(() => statement.all(...(values as SQLInputValue[]))),
    run: (values) => classingFaults(() => statement.run(...(values as SQLInputValue[]))),
    iterate: (values) => statement.iterate(...(values as SQLInputValue[])),
  };
}

function classingFaults<T>(query: () => T): T {
  try {
    return query();
  } catch (cause) {
    if (resultCode(cause) === SQLITE_BUSY) throw markPassing(cause, "outage");
    if (resultCode(cause) !== SQLITE_FULL && resultCode(cause) !== SQLITE_IOERR) throw cause;
    const full = new Problem(
      "database: it cannot be written, because the disk is full or failing.",
      "Free some space in dataDir. What was stored is intact, and waiting work carries on.",
      { cause },
    );
    throw markPassing(full, "outage");
  }
}

/** The low byte of an extended result code is the primary one. */
function resultCode(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? 0) & 0xff;
}
