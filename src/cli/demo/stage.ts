import type { ChildProcess, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { CONFIG_FILE } from "../../config/load.ts";
import type { RoundtableConfig } from "../../config/schema.ts";
import { Problem } from "../../lib/problem.ts";
import { spawnRoundtable } from "../../lib/programs.ts";
import { MINUTE } from "../../lib/time.ts";
import type { Loopback } from "../../testing/common/loopback.ts";
import { LoopbackDiscord, ScriptedModel, until } from "../../testing/index.ts";
import { MODELS, script } from "./script.ts";
import { startSearch } from "./search.ts";

/** The real bot in a temporary folder, with stand-ins on loopback for Discord, the model and the web. */
export class Stage {
  readonly discord: LoopbackDiscord;
  readonly #servers: { close(): Promise<void> }[];
  readonly #dir = mkdtempSync(join(tmpdir(), "roundtable-demo-"));
  #bot: ChildProcess | undefined;
  #console: ChildProcess | undefined;
  #output = "";
  #closed = false;

  static async open(): Promise<Stage> {
    const discord = await LoopbackDiscord.start({ interactionMs: MINUTE });
    return new Stage(discord, await ScriptedModel.start(script), await startSearch());
  }

  private constructor(discord: LoopbackDiscord, model: ScriptedModel, search: Loopback) {
    this.discord = discord;
    this.#servers = [discord, model, search];
    const config: RoundtableConfig = {
      model: "scripted/small",
      judge: { model: "scripted/judge" },
      delegation: { model: "scripted/worker" },
      discord: { token: discord.token, apiUrl: discord.apiUrl },
      web: { searxngUrl: search.origin, allowRanges: ["127.0.0.1/32"] },
    };
    this.#write(CONFIG_FILE, `export default ${JSON.stringify(config)};`);
    this.#write("data/pi/models.json", model.modelsJson(MODELS));
    this.#write("data/work/drafts/old-plan.md", "Go at noon.\n");
  }

  async startBot(): Promise<void> {
    if (this.#closed) throw new Error("The demo has ended.");
    this.#output = "";
    this.#bot = spawnRoundtable("start", { ...this.#place, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [this.#bot.stdout, this.#bot.stderr]) {
      stream?.on("data", (chunk) => {
        this.#output += chunk;
      });
    }
    await this.until("the bot to start", () => this.#output.includes('"msg":"ready"'));
  }

  /** Runs the console beside the bot, on this process's output, and resolves to its exit code. */
  async runConsole(port: string): Promise<number> {
    if (this.#closed) throw new Error("The demo has ended.");
    const args = ["--scripted", "--port", port];
    this.#console = spawnRoundtable("console", { ...this.#place, stdio: "inherit" }, args);
    return (await once(this.#console, "exit"))[0] ?? 0;
  }

  /** None of the person's own variables, keys or folders reach the bot. */
  get #place(): SpawnOptions {
    return { cwd: this.#dir, env: { HOME: this.#dir, TMPDIR: this.#dir, TZ: "UTC", PI_OFFLINE: "1" } };
  }

  async killBot(): Promise<void> {
    if (this.#bot?.kill("SIGKILL")) await once(this.#bot, "exit");
  }

  /** Fails at once if the bot has ended. */
  until<T>(what: string, probe: () => T | false | undefined): Promise<T> {
    const probeWhileRunning = (): T | false | undefined => {
      if (this.#bot?.exitCode === null && this.#bot.signalCode === null) return probe();
      throw new Problem(`the bot ended while the demo waited for ${what}.`, `Its output was:\n${this.#output}`);
    };
    return until(what, probeWhileRunning, MINUTE);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.killBot();
    if (this.#console?.kill("SIGKILL")) await once(this.#console, "exit");
    rmSync(this.#dir, { recursive: true, force: true });
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  #write(file: string, text: string): void {
    const path = join(this.#dir, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
