// Whole tables, in and out, a few rows at a time and alike on both databases.
import { sql } from "kysely";
import { type Table, tablesOf } from "./catalogue.ts";
import { storedFormat } from "./migrations.ts";
import type { Store } from "./store.ts";
import type { Tables } from "./tables.ts";

export type Row = Record<string, string | number | null>;

/** One row may hold a whole file. */
const FETCHED_AT_ONCE = sql.lit(50);
const BATCH = { rows: 200, characters: 1_000_000 };

/** Call it inside a snapshot. */
export async function* readRows(store: Store, table: Table): AsyncGenerator<Row> {
  const all = store.db.selectFrom(table.name as keyof Tables).selectAll();
  if (store.dialect === "sqlite") return yield* all.stream();
  await sql`declare reading no scroll cursor for ${all}`.execute(store.db);
  for (;;) {
    const { rows } = await sql<Row>`fetch ${FETCHED_AT_ONCE} from reading`.execute(store.db);
    if (rows.length === 0) break;
    yield* rows;
  }
  await sql`close reading`.execute(store.db);
}

/** Resolves to how many rows it wrote. */
export async function writeRows(store: Store, table: Table, rows: AsyncIterable<Row>): Promise<number> {
  const columns = sql.join(table.columns.map((column) => sql.id(column)));
  let written = 0;
  for await (const batch of inBatches(rows)) {
    const values = batch.map((row) => sql`(${sql.join(table.columns.map((column) => row[column]))})`);
    await sql`insert into ${sql.id(table.name)} (${columns}) values ${sql.join(values)}`.execute(store.db);
    written += batch.length;
  }
  return written;
}

/** The highest id ever given out, which may be that of a row since deleted. Other rows can still refer to it. */
export async function lastId(store: Store, { name, numbered }: Table): Promise<number> {
  if (!numbered) return 0;
  const query =
    store.dialect === "sqlite"
      ? sql<{ id: number }>`select seq as id from sqlite_sequence where name = ${name}`
      : sql<{ id: number | null }>`select pg_sequence_last_value(pg_get_serial_sequence(${name}, 'id')) as id`;
  return (await query.execute(store.db)).rows[0]?.id ?? 0;
}

/** Makes new rows' ids follow this one. */
export async function setLastId(store: Store, { name, numbered }: Table, id: number): Promise<void> {
  if (!numbered || id === 0) return;
  if (store.dialect === "postgres") {
    await sql`select setval(pg_get_serial_sequence(${name}, 'id'), ${id})`.execute(store.db);
  } else {
    await sql`delete from sqlite_sequence where name = ${name}`.execute(store.db);
    await sql`insert into sqlite_sequence values (${name}, cast(${id} as integer))`.execute(store.db);
  }
}

/** Settings whose keys begin with `ignoring` do not count. */
export async function holdsRows(store: Store, ignoring: string): Promise<boolean> {
  for (const { name } of tablesOf(await storedFormat(store))) {
    const where = name === "settings" ? sql`where key not like ${`${ignoring}%`}` : sql``;
    if ((await sql`select 1 from ${sql.id(name)} ${where} limit 1`.execute(store.db)).rows.length > 0) return true;
  }
  return false;
}

/** Takes the database back to format 0. Tables that are not ours stay. */
export async function dropTables(store: Store): Promise<void> {
  const names = tablesOf(await storedFormat(store)).map(({ name }) => name);
  for (const name of [...names, "format"]) await sql`drop table if exists ${sql.id(name)}`.execute(store.db);
}

async function* inBatches(rows: AsyncIterable<Row>): AsyncGenerator<Row[]> {
  let batch: Row[] = [];
  let characters = 0;
  for await (const row of rows) {
    batch.push(row);
    for (const value of Object.values(row)) characters += String(value).length;
    if (batch.length < BATCH.rows && characters < BATCH.characters) continue;
    yield batch;
    batch = [];
    characters = 0;
  }
  if (batch.length > 0) yield batch;
}
