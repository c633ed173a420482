import { hash } from "node:crypto";
import type { Command, Menu } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { code, fenced } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";
import { showArguments } from "./card.ts";

interface ExactCall {
  name: string;
  args: unknown;
  private?: boolean;
}

const MOST_BUTTONS = 25;

const shortId = (id: string): string => id.slice(0, 8);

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
  readonly #core: Core<"workspace">;

  constructor(core: Core<"workspace">) {
    this.#core = core;
  }

  /** Of a private call's arguments, only the fingerprint is kept. */
  async add(agent: string, { name, args, private: isPrivate }: ExactCall): Promise<void> {
    const call = JSON.stringify(isPrivate ? { name, private: true } : { name, args });
    await this.#core.store.insertNew("allowed", [{ id: fingerprint(agent, { name, args }), agent, call }]);
  }

  async has(agent: string, call: ExactCall): Promise<boolean> {
    const query = this.#core.store.db.selectFrom("allowed").select("id").where("id", "=", fingerprint(agent, call));
    return (await query.executeTakeFirst()) !== undefined;
  }

  get command(): Command<Invocation> {
    return {
      name: "roundtable allowed",
      description: "List the calls and hosts that are always allowed, and revoke them",
      options: [{ name: "revoke", description: "The id of a call, or a host, to revoke" }],
      run: ({ revoke }) => (revoke ? this.#revoke(revoke.trim()) : this.#list()),
    };
  }

  async #list(): Promise<Menu> {
    const rows = await this.#all();
    const lines = rows.map(({ id, agent, call }) => {
      const { name, args, private: isPrivate }: ExactCall = JSON.parse(call);
      const may = `\`${shortId(id)}\` ${agent} may call \`${name}\` with`;
      if (isPrivate) return `${may} certain private arguments.`;
      // Masked before it is cut, which could leave half a secret.
      const shown = cut(this.#core.secrets.redact(showArguments(args)), 200);
      return `${may}\n${fenced(shown)}`;
    });
    const hosts = await this.#core.hosts.forGood();
    if (hosts.length > 0) lines.push(`Commands may reach ${hosts.map((host) => code(host)).join(", ")}.`);
    const choices = [...rows.map(({ id }) => shortId(id)), ...hosts].map((name) => ({
      label: cut(`Revoke ${name}`, 80),
      line: `roundtable allowed ${name}`,
    }));
    return { text: lines.join("\n") || "No call is always allowed.", choices: choices.slice(0, MOST_BUTTONS) };
  }

  async #revoke(written: string): Promise<string> {
    if ((await this.#core.hosts.forGood()).includes(written)) {
      await this.#core.hosts.revoke(written);
      return `Revoked ${code(written)}. That host needs a go-ahead again.`;
    }
    const row = (await this.#all()).find(({ id }) => shortId(id) === written);
    if (!row) throw new Error("No allowed call has that id. /roundtable allowed lists them.");
    await this.#core.store.db.deleteFrom("allowed").where("id", "=", row.id).execute();
    return `Revoked ${written}. That call needs a go-ahead again.`;
  }

  #all(): Promise<{ id: string; agent: string; call: string }[]> {
    return this.#core.store.db.selectFrom("allowed").selectAll().orderBy("agent").orderBy("id").execute();
  }
}
