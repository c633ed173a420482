// Asks the database's full-text index for rows: FTS5 on SQLite, a GIN index on Postgres. Ranking all that a common word
// matches would take time in step with the store, so each query takes only the newest.
import { type RawBuilder, sql } from "kysely";
import type { Period } from "../../lib/local-time.ts";
import { isPrefix } from "../../lib/text/search.ts";
import type { Store } from "../../store/store.ts";

export interface Match {
  id: number;
  conversation: string;
  terms: string;
}

/** The conversations to look in, or else those to leave out. */
export type Scope = { only: string[] } | { except: string[] };

interface Query {
  /** A row must hold them all. They are letters and digits, so they need no escaping. */
  terms: string[];
  prefix: boolean;
  limit: number;
  /** What else a row must meet. */
  where: RawBuilder<unknown>;
  /** The rows of turns and of places are each in order of time, and are searched apart. */
  side: ">" | "<";
}

const WITH_ALL_TERMS = 300;
const WITH_ONE_TERM = 100;
/** So many rows are read in a few milliseconds, without the index. */
const FEW = 3000;
const COLUMNS = sql`id, conversation, terms`;

/** Rows to rank, newest first: the newest that hold all the terms, and the newest that hold each. */
export function matchesOf(store: Store, terms: string[], scope: Scope, period: Period): Promise<Match[]> {
  const where = sql`${within(scope)} and ${during(period, sql`at + 0`)}`;
  async function fromIndex(side: Query["side"]): Promise<Match[]> {
    const newest = (query: Omit<Query, "where" | "side">): Promise<Match[]> =>
      (store.dialect === "sqlite" ? inSqlite : inPostgres)(store, { ...query, where, side });
    const found = await newest({ terms, prefix: false, limit: WITH_ALL_TERMS });
    for (const term of terms) {
      const one = { terms: [term], prefix: false, limit: WITH_ONE_TERM };
      const exact = terms.length === 1 ? [...found] : await newest(one);
      found.push(...exact);
      if (exact.length < WITH_ONE_TERM && isPrefix(term)) found.push(...(await newest({ ...one, prefix: true })));
    }
    return found;
  }
  async function fromBothSides(): Promise<Match[]> {
    const hasPlaces = await store.db.selectFrom("places").select("id").limit(1).executeTakeFirst();
    return [...(await fromIndex(">")), ...(hasPlaces ? await fromIndex("<") : [])];
  }

  return store.snapshot(async () => {
    if (store.dialect === "postgres") await sql`set local enable_seqscan = off; set local jit = off`.execute(store.db);
    const found = (await allIfFew(store, scope, period)) ?? (await fromBothSides());
    return [...new Map(found.map((match) => [match.id, match])).values()].sort((a, b) => b.id - a.id);
  });
}

/** For a small part of the history, the index would go through all that a common word matches elsewhere. */
async function allIfFew({ db, dialect }: Store, scope: Scope, period: Period): Promise<Match[] | undefined> {
  const ids = sql`select id from conversations where ${within(scope, "id")} union all select id from places where ${within(scope, "id")}`;
  // Given a join, Postgres may read the whole table.
  const inScope = sql`conversation ${dialect === "sqlite" ? sql`in (${ids})` : sql`= any(array(${ids}))`}`;
  const parts = [
    ...(period.since === undefined && period.before === undefined ? [] : [during(period)]),
    ...("except" in scope && scope.except.length === 0 ? [] : [inScope]),
  ];
  for (const part of parts) {
    const beyond = await sql`select 1 from history where ${part} limit 1 offset ${sql.lit(FEW)}`.execute(db);
    if (beyond.rows.length > 0) continue;
    const few = sql`with few as materialized (select ${COLUMNS}, at from history where ${part})`;
    return (
      await sql<Match>`${few} select ${COLUMNS} from few where ${within(scope)} and ${during(period)}`.execute(db)
    ).rows;
  }
  return undefined;
}

async function inSqlite({ db }: Store, { terms, prefix, limit, where, side }: Query): Promise<Match[]> {
  const query = terms.map((term) => `"${term}"${prefix ? "*" : ""}`).join(" ");
  const { rows } = await sql<Match>`
    select history.id, conversation, history.terms
    from history_index cross join history on history.id = history_index.rowid
    where history_index match ${query} and history_index.rowid ${sql.raw(side)} 0 and ${where}
    order by history_index.rowid desc limit ${sql.lit(limit)}`.execute(db);
  return rows;
}

/**
 * A GIN index gives its matches in no order, so a common word is found sooner by reading the table from its end. Left to
 * choose, the planner may do that for a rare word too, so each query here allows it one plan.
 */
async function inPostgres({ db }: Store, { terms, prefix, limit, where, side }: Query): Promise<Match[]> {
  const newest = async (from: RawBuilder<unknown>, test: RawBuilder<unknown>): Promise<Match[]> => {
    const select = sql<Match>`select ${COLUMNS} from ${from} where ${test} order by id desc limit ${sql.lit(limit)}`;
    return (await select.execute(db)).rows;
  };
  const patterns = terms.map((term) => sql`strpos(terms, ${prefix ? ` ${term}` : ` ${term} `}) > 0`);
  const matching = sql`${sql.join(patterns, sql` and `)} and ${where}`;
  const backwards = sql`select ${COLUMNS}, at from history where id ${sql.raw(side)} 0 order by id desc`;
  const recent = await newest(sql`(${backwards} limit ${sql.lit(FEW)}) recent`, matching);
  if (recent.length === limit) return recent;

  const query = terms.map((term) => `'${term}'${prefix ? ":*" : ""}`).join(" & ");
  // The sums keep the planner from the other indexes.
  const { rows } = await sql<{ id: number }>`
    select id from history
    where array_to_tsvector(string_to_array(trim(terms), ' ')) @@ ${query}::tsquery
      and id + 0 ${sql.raw(side)} 0 and ${where}
    limit ${sql.lit(FEW)}`.execute(db);
  if (rows.length === FEW) return newest(sql`(${backwards}) backwards`, matching);
  const ids = rows.map(({ id }) => id).sort((a, b) => b - a);
  return newest(sql`history`, sql`id = any(${ids.slice(0, limit)})`);
}

function during({ since = 0, before = Number.MAX_SAFE_INTEGER }: Period, at = sql`at`): RawBuilder<unknown> {
  return sql`${at} >= ${since} and ${at} < ${before}`;
}

function within(scope: Scope, column = "conversation"): RawBuilder<unknown> {
  // An empty list is no SQL.
  const listed = sql.join(["", ...("only" in scope ? scope.only : scope.except)]);
  return sql`${sql.ref(column)} ${"only" in scope ? sql`in` : sql`not in`} (${listed})`;
}
