import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { tightenDotenv } from "../../config/dotenv.ts";
import { env } from "../../config/env.ts";
import { CONFIG_FILE, loadConfig, loadEnvironment } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import { readStored, type Stored, writeStored } from "../../config/stored.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { addVariable, withLines } from "./env-file.ts";
import { type Choices, configText, SETTINGS, type Setting } from "./settings.ts";

/** What must stay out of git, and the lines that say so already. */
const IGNORED = { ".env": /^\/?\.env\*?\s*$/m, "data/": /^\/?data(\/\*?)?\s*$/m, node_modules: /^\/?node_modules\b/m };

/**
 * The folder being set up. Nothing in it is ever replaced: a choice goes into the config while that is yet to be
 * written, then into .env if the config reads it there, and otherwise becomes advice.
 */
export class Project {
  readonly dir: string;
  readonly agentDir: string;
  /** The config as it was found. */
  readonly config: Config | undefined;
  /** Changes that only the files' owner may make. */
  readonly advice: string[] = [];
  readonly #unwritten: Choices = {};

  /** Loads .env and points Pi at `agentDir`, as `loadConfig` does, but also where there is no config yet. */
  static async open(dir: string): Promise<Project> {
    if (existsSync(join(dir, CONFIG_FILE))) return new Project(dir, await loadConfig(dir));
    await loadEnvironment(dir);
    const project = new Project(dir, undefined);
    process.env.PI_CODING_AGENT_DIR = project.agentDir;
    return project;
  }

  private constructor(dir: string, config: Config | undefined) {
    this.dir = dir;
    this.config = config;
    this.agentDir = config?.agentDir ?? join(dir, "data", "pi");
  }

  /** Makes the folder, and keeps its secrets out of git before there are any. */
  prepare(): void {
    try {
      mkdirSync(this.dir, { recursive: true });
    } catch (cause) {
      throw new Problem(`the project's folder cannot be made: ${explain(cause)}`, "Name another folder.", { cause });
    }
    const tightened = tightenDotenv(this.dir);
    if (tightened) this.advice.push(tightened);
    const ignored = this.#read(".gitignore") ?? "";
    const missing = Object.entries(IGNORED).flatMap(([line, present]) => (present.test(ignored) ? [] : line));
    if (missing.length > 0) writeFileSync(join(this.dir, ".gitignore"), withLines(ignored, missing));
  }

  /** Whether the setting is still to be chosen, and init could save the answer. */
  isOpen(setting: Setting): boolean {
    return this.#readsVariable(setting) && this.get(setting) === undefined;
  }

  get(setting: Setting): string | undefined {
    const { variable, of } = SETTINGS[setting];
    const configured = this.#readsVariable(setting) ? env(variable) || undefined : this.config && of(this.config);
    return (this.#unwritten[setting] ?? configured)?.toString();
  }

  choose(setting: Setting, value: string | number): void {
    const { key, variable } = SETTINGS[setting];
    if (this.#read(CONFIG_FILE) === undefined && this.isOpen(setting)) {
      this.#unwritten[setting] = value;
    } else if (this.#readsVariable(setting)) {
      this.saveVariable(variable, String(value));
    } else if (this.get(setting) !== String(value)) {
      this.advice.push(`${CONFIG_FILE} was left as it is. Set ${key} to ${JSON.stringify(value)} in it.`);
    }
  }

  /** Whether neither the config nor the stored settings name a time zone. */
  get lacksTimeZone(): boolean {
    return this.isOpen("timeZone") && !this.#stored.timeZone;
  }

  /** It goes in settings.json, where chat can change it, unless the config has one. */
  async chooseTimeZone(timeZone: string): Promise<void> {
    if (this.config ? this.config.layers.written.timeZone : this.get("timeZone")) this.choose("timeZone", timeZone);
    else await writeStored(this.#dataDir, "settings", { ...this.#stored, timeZone });
  }

  /** An empty `value` leaves a line to fill in. */
  saveVariable(name: string, value: string): void {
    addVariable(join(this.dir, ".env"), name, value);
    const saved = this.saved(name);
    if (!value) return;
    if (saved !== value) {
      this.advice.push(`${name} in .env has another value, which was kept. Change it there.`);
      return;
    }
    if (env(name) && env(name) !== value) this.advice.push(`Unset ${name} in your shell, where it outranks .env.`);
    process.env[name] = value;
  }

  /** A variable's value in .env. */
  saved(name: string): string | undefined {
    return parse(this.#read(".env") ?? "")[name]?.trim() || undefined;
  }

  /** Does nothing when there is a config. */
  writeConfig(): void {
    if (this.#read(CONFIG_FILE) === undefined) writeFileSync(join(this.dir, CONFIG_FILE), configText(this.#unwritten));
  }

  get #dataDir(): string {
    return this.config?.dataDir ?? join(this.dir, "data");
  }

  get #stored(): Stored["settings"] {
    return readStored(this.#dataDir).settings;
  }

  #readsVariable(setting: Setting): boolean {
    const source = this.#read(CONFIG_FILE) ?? configText({});
    return new RegExp(`\\b${SETTINGS[setting].variable}\\b`).test(source);
  }

  #read(file: string): string | undefined {
    const path = join(this.dir, file);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }
}
