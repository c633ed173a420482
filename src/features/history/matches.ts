// Asks the database's full-text index for rows: FTS5 on SQLite, a GIN index on Postgres. Ranking all that a common word
// matches would take time in step with the store, so each query takes only the newest.
import { type RawBuilder, sql } from "kysely";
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
  scope: Scope;
}

const WITH_ALL_TERMS = 300;
const WITH_ONE_TERM = 100;
/** So many rows are read in a few milliseconds, without the index. */
const FEW = 3000;
const COLUMNS = sql`id, conversation, terms`;

/** Rows to rank, newest first: the newest that hold all the terms, and the newest that hold each. */
export function matchesOf(store: Store, terms: string[], scope: Scope): Promise<Match[]> {
  const newest = (query: Omit<Query, "scope">): Promise<Match[]> =>
    (store.dialect === "sqlite" ? inSqlite : inPostgres)(store, { ...query, scope });
  async function fromIndex(): Promise<Match[]> {
    const found = await newest({ terms, prefix: false, limit: WITH_ALL_TERMS });
    for (const term of terms) {
      const one = { terms: [term], prefix: false, limit: WITH_ONE_TERM };
      const exact = terms.length === 1 ? [...found] : await newest(one);
      found.push(...exact);
      if (exact.length < WITH_ONE_TERM && isPrefix(term)) found.push(...(await newest({ ...one, prefix: true })));
    }
    return found;
  }

  return store.snapshot(async () => {
    if (store.dialect === "postgres") await sql`set local enable_seqscan = off; set local jit = off`.execute(store.db);
    const found = (await allIfFew(store, scope)) ?? (await fromIndex());
    return [...new Map(found.map((match) => [match.id, match])).values()].sort((a, b) => b.id - a.id);
  });
}

/** For a small part of the history, the index would go through all that a common word matches elsewhere. */
async function allIfFew({ db, dialect }: Store, scope: Scope): Promise<Match[] | undefined> {
  if ("except" in scope && scope.except.length === 0) return undefined;
  const ids = sql`select id from conversations where ${within(scope, "id")}`;
  // Given a join, Postgres may read the whole table.
  const inScope = sql`history where conversation ${dialect === "sqlite" ? sql`in (${ids})` : sql`= any(array(${ids}))`}`;
  const beyond = await sql`select 1 from ${inScope} limit 1 offset ${sql.lit(FEW)}`.execute(db);
  return beyond.rows.length > 0 ? undefined : (await sql<Match>`select ${COLUMNS} from ${inScope}`.execute(db)).rows;
}

async function inSqlite({ db }: Store, { terms, prefix, limit, scope }: Query): Promise<Match[]> {
  const query = terms.map((term) => `"${term}"${prefix ? "*" : ""}`).join(" ");
  const { rows } = await sql<Match>`
    select history.id, conversation, history.terms
    from history_index cross join history on history.id = history_index.rowid
    where history_index match ${query} and ${within(scope)}
    order by history_index.rowid desc limit ${sql.lit(limit)}`.execute(db);
  return rows;
}

/**
 * A GIN index gives its matches in no order, so a common word is found sooner by reading the table from its end. Left to
 * choose, the planner may do that for a rare word too, so each query here allows it one plan.
 */
async function inPostgres({ db }: Store, { terms, prefix, limit, scope }: Query): Promise<Match[]> {
  const newest = async (from: RawBuilder<unknown>, where: RawBuilder<unknown>): Promise<Match[]> => {
    const select = sql<Match>`select ${COLUMNS} from ${from} where ${where} order by id desc limit ${sql.lit(limit)}`;
    return (await select.execute(db)).rows;
  };
  const patterns = terms.map((term) => sql`strpos(terms, ${prefix ? ` ${term}` : ` ${term} `}) > 0`);
  const matching = sql`${sql.join(patterns, sql` and `)} and ${within(scope)}`;
  const recent = await newest(
    sql`(select ${COLUMNS} from history order by id desc limit ${sql.lit(FEW)}) recent`,
    matching,
  );
  if (recent.length === limit) return recent;

  const query = terms.map((term) => `'${term}'${prefix ? ":*" : ""}`).join(" & ");
  const { rows } = await sql<{ id: number }>`
    select id from history
    where array_to_tsvector(string_to_array(trim(terms), ' ')) @@ ${query}::tsquery and ${within(scope)}
    limit ${sql.lit(FEW)}`.execute(db);
  if (rows.length === FEW) return newest(sql`(select ${COLUMNS} from history order by id desc) backwards`, matching);
  const ids = rows.map(({ id }) => id).sort((a, b) => b - a);
  return newest(sql`history`, sql`id = any(${ids.slice(0, limit)})`);
}

function within(scope: Scope, column = "conversation"): RawBuilder<unknown> {
  // An empty list is no SQL.
  const listed = sql.join(["", ...("only" in scope ? scope.only : scope.except)]);
  return sql`${sql.ref(column)} ${"only" in scope ? sql`in` : sql`not in`} (${listed})`;
}
