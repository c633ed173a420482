// A throwaway Postgres on loopback. It imports nothing of Vitest's at run time, so plain scripts can use it too.
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, globSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import pg from "pg";
import { until } from "../../src/testing/common/until.ts";
import { freePort } from "./ports.ts";

const PLACES = ["/usr/lib/postgresql/*/bin", fileURLToPath(new URL("../../.runtime/postgres/bin", import.meta.url))];

export const NO_POSTGRES =
  "Postgres is not installed in /usr/lib/postgresql or .runtime/postgres (on Debian: apt-get install postgresql)";

/** The folder of the server's programs, if there is one. */
export function findPostgres(): string | undefined {
  const [program] = globSync(PLACES.map((place) => join(place, "initdb")));
  return program && dirname(program);
}

export class Postgres {
  readonly password = crypto.randomUUID();
  readonly #dir = mkdtempSync(join(tmpdir(), "roundtable-postgres-"));
  readonly #user = serverUser();
  readonly #bin: string;
  readonly #port: number;
  readonly #durable: boolean;
  #server?: ChildProcess;

  private constructor(bin: string, port: number, durable: boolean) {
    this.#bin = bin;
    this.#port = port;
    this.#durable = durable;
  }

  /** Unless it is `durable`, the server never waits for the disk. */
  static async start({ durable = false } = {}): Promise<Postgres> {
    const bin = findPostgres();
    if (!bin) throw new Error(NO_POSTGRES);
    const postgres = new Postgres(bin, await freePort(), durable);
    await postgres.#initialise();
    await postgres.resume();
    return postgres;
  }

  get url(): string {
    return `postgres://roundtable:${this.password}@127.0.0.1:${this.#port}/postgres`;
  }

  createDatabase(): Promise<string> {
    return createDatabase(this.url);
  }

  /** Shuts the server down, which ends every connection, and keeps its data. */
  async halt(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    if (server?.kill("SIGINT")) await once(server, "exit");
  }

  async resume(): Promise<void> {
    const settings = {
      listen_addresses: "127.0.0.1",
      port: this.#port,
      unix_socket_directories: "",
      fsync: this.#durable,
      max_connections: 300,
      lc_messages: "C",
    };
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    const server = spawn(join(this.#bin, "postgres"), ["-D", "data", ...flags], { cwd: this.#dir, ...this.#user });
    this.#server = server;
    let output = "";
    const isReady = () => output.includes("ready to accept connections");
    server.stderr.on("data", (text) => {
      if (!isReady()) output += text;
    });
    await until("Postgres to start", () => isReady() || server.exitCode !== null, 60_000);
    if (!isReady()) throw new Error(`Postgres did not start:\n${output}`);
  }

  async close(): Promise<void> {
    await this.halt();
    rmSync(this.#dir, { recursive: true });
  }

  async #initialise(): Promise<void> {
    writeFileSync(join(this.#dir, "password"), this.password, { mode: 0o600 });
    if (this.#user) {
      for (const path of [this.#dir, join(this.#dir, "password")]) chownSync(path, this.#user.uid, this.#user.gid);
    }
    const login = ["--username=roundtable", "--pwfile=password", "--auth=scram-sha-256"];
    const flags = ["-D", "data", "--no-sync", "--encoding=UTF8", "--locale=C", ...login];
    await promisify(execFile)(join(this.#bin, "initdb"), flags, { cwd: this.#dir, ...this.#user });
  }
}

/** Makes an empty database beside the one at `url`, and gives its URL. */
export async function createDatabase(url: string): Promise<string> {
  const name = `test_${crypto.randomUUID().replaceAll("-", "")}`;
  await query(url, `create database ${name}`);
  return new URL(name, url).href;
}

/** Runs one statement on a connection of its own. */
export async function query(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Postgres refuses to run as root. */
function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}
