import { hash } from "node:crypto";
import type { Command } from "../plugins/plugin.ts";
import type { Store } from "../store/store.ts";
import { fenced } from "../text/fence.ts";
import { cut } from "../text/words.ts";
import type { Invocation } from "../turns/feature.ts";
import { showArguments } from "./card.ts";

interface ExactCall {
  name: string;
  args: unknown;
}

const MOST_BUTTONS = 25;

/** The same for the same arguments, in whatever order their keys come. */
export function fingerprint(agent: string, { name, args }: ExactCall): string {
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return hash("sha256", JSON.stringify([agent, name, args], sorted));
}

/** The calls that the owner has said an agent may always make. */
export class Allowed {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async add(agent: string, { name, args }: ExactCall): Promise<void> {
    await this.#store.db
      .insertInto("allowed")
      .values({ id: fingerprint(agent, { name, args }), agent, call: JSON.stringify({ name, args }) })
      .onConflict((conflict) => conflict.column("id").doNothing())
      .execute();
  }

  async has(agent: string, call: ExactCall): Promise<boolean> {
    const query = this.#store.db.selectFrom("allowed").select("id").where("id", "=", fingerprint(agent, call));
    return (await query.executeTakeFirst()) !== undefined;
  }

  get command(): Command<Invocation> {
    return {
      name: "roundtable allowed",
      description: "List the calls that are always allowed, and revoke them",
      options: [{ name: "revoke", description: "The id of one to revoke" }],
      run: async ({ revoke }) => {
        const { db } = this.#store;
        const stored = await db.selectFrom("allowed").selectAll().orderBy("agent").orderBy("id").execute();
        const rows = stored.map((row) => ({ ...row, shortId: row.id.slice(0, 8) }));
        if (revoke) {
          const row = rows.find(({ shortId }) => shortId === revoke.trim());
          if (!row) throw new Error("No allowed call has that id. /roundtable allowed lists them.");
          await db.deleteFrom("allowed").where("id", "=", row.id).execute();
          return `Revoked ${row.shortId}. That call needs a go-ahead again.`;
        }
        const lines = rows.map(({ shortId, agent, call }) => {
          const { name, args }: ExactCall = JSON.parse(call);
          return `\`${shortId}\` ${agent} may call \`${name}\` with\n${fenced(cut(showArguments(args), 200))}`;
        });
        return {
          text: lines.join("\n") || "No call is always allowed.",
          choices: rows
            .slice(0, MOST_BUTTONS)
            .map(({ shortId }) => ({ label: `Revoke ${shortId}`, line: `roundtable allowed ${shortId}` })),
        };
      },
    };
  }
}
