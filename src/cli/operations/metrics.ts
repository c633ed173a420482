import { sql } from "kysely";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { Store } from "../../store/store.ts";

type Check = () => boolean | Promise<boolean>;

const PREFIX = "roundtable_";

const BACKLOGS = [
  ["inbox_waiting", "Messages and other inputs that wait for a turn", sql`inbox where turn is null`],
  ["turns_running", "Turns that have begun and not ended", sql`turns where ended_at is null`],
  ["outbox_waiting", "Posts and edits that the chat does not show yet", sql`outbox where version > delivered`],
  ["cards_open", "Cards that wait for an answer", sql`cards where outcome is null`],
  [
    "tasks_unfinished",
    "Jobs that wait or run: research and background commands",
    sql`jobs where state in ('waiting', 'running')`,
  ],
] as const;

const TOKEN_KINDS = ["input", "output", "cache_read", "cache_write"] as const;

/** Node's own figures for this process, and each health check and `isIdle` as 1 or 0. */
export function processMetrics(checks: Record<string, Check>, isIdle?: Check): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: `${PREFIX}healthy`,
    help: "Whether a check of /healthz passes",
    labelNames: ["check"],
    registers: [registry],
    async collect(): Promise<void> {
      for (const [check, passes] of Object.entries(checks)) this.set({ check }, Number(await passes()));
    },
  });
  if (isIdle) {
    new Gauge({
      name: `${PREFIX}idle`,
      help: "Whether every event, turn, job and delivery has been dealt with",
      registers: [registry],
      async collect(): Promise<void> {
        this.set(Number(await isIdle()));
      },
    });
  }
  return registry;
}

/** The whole bot's figures. They are read from the database, so they cover every process and outlast restarts. */
export async function storeMetrics(store: Store): Promise<Registry> {
  const registry = new Registry();
  const counter = (name: string, help: string, labelNames: string[] = []): Counter =>
    new Counter({ name: PREFIX + name, help, labelNames, registers: [registry] });
  const countRows = async (where: ReturnType<typeof sql>): Promise<number> =>
    (await sql<{ amount: number }>`select count(*) as amount from ${where}`.execute(store.db)).rows[0]?.amount ?? 0;

  for (const [name, help, where] of BACKLOGS) {
    new Gauge({ name: PREFIX + name, help, registers: [registry] }).set(await countRows(where));
  }
  counter("turns_total", "Turns begun").inc(await countRows(sql`turns`));

  const calls = counter("model_calls_total", "Model calls", ["purpose"]);
  const cost = counter("model_cost_usd_total", "What model calls have cost, in US dollars", ["purpose"]);
  const tokens = counter("model_tokens_total", "Tokens read and written by models", ["purpose", "kind"]);
  const sums = await store.db
    .selectFrom("ledger")
    .select("purpose")
    .select(({ fn }) => (["calls", "usd", ...TOKEN_KINDS] as const).map((column) => fn.sum<number>(column).as(column)))
    .groupBy("purpose")
    .execute();
  for (const { purpose, ...sum } of sums) {
    calls.inc({ purpose }, sum.calls);
    cost.inc({ purpose }, sum.usd);
    for (const kind of TOKEN_KINDS) tokens.inc({ purpose, kind }, sum[kind]);
  }
  return registry;
}
