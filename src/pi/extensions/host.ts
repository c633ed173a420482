import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { isCommandTaken } from "../../config/check-plugins.ts";
import { assertHiddenOutside, hiddenPaths } from "../../config/hidden.ts";
import type { Config } from "../../config/schema.ts";
import { secretsOf } from "../../config/secrets.ts";
import { ChecksFailed, failure } from "../../lib/check.ts";
import type { Log } from "../../lib/log.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { brief } from "../../lib/text/words.ts";
import { Extension } from "./extension.ts";

/** An extension's command or prompt template, under a name that every surface can show. */
export interface NamedCommand {
  name: string;
  description: string;
  extension: Extension;
  /** Its name in Pi. */
  original: string;
  template?: string;
}

/** Discord takes 100 commands, the bot's own among them. */
const MOST_COMMANDS = 80;
const CORRECT_IT = "Correct it, or take it out of pi.extensions.";

/** A process loads each extension once, however often it opens the catalogue. */
const hosts = new WeakMap<Config, Promise<ExtensionHost>>();

/** Loads what `pi.extensions` lists and registers its providers. Throws ChecksFailed, which names the one at fault. */
export async function hostOn(runtime: ModelRuntime, config: Config): Promise<ExtensionHost> {
  const loading = hosts.get(config) ?? load(runtime, config);
  hosts.set(config, loading);
  const host = await loading;
  for (const { name, providers } of host.all) {
    await naming(name, config, async () => {
      for (const { register } of providers) register(runtime);
    });
  }
  await runtime.refresh({ allowNetwork: false });
  return host;
}

export class ExtensionHost {
  readonly all: Extension[];
  /** Known after `start`. */
  readonly commands: NamedCommand[] = [];
  readonly #config: Config;
  readonly #started: Extension[] = [];

  constructor(all: Extension[], config: Config) {
    this.all = all;
    this.#config = config;
  }

  /** For a process that takes turns, and for doctor. */
  async start(log?: Log): Promise<void> {
    for (const extension of this.all) {
      await naming(extension.name, this.#config, async () => {
        this.#started.push(extension);
        await extension.start(log).then(() => this.#admit(extension));
      }).catch((error: unknown) => this.stop().then(() => Promise.reject(error)));
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.#started.splice(0).map((extension) => extension.stop()));
  }

  /** Finds what would otherwise fail every request to a model, or the registration of all commands. */
  async #admit(extension: Extension): Promise<void> {
    const { tools, skills, templates, runner, loader } = extension;
    if (loader.getExtensions().extensions.length + skills.length + templates.length === 0)
      throw new Error("it holds no extension, skill or prompt template");
    for (const { name, parameters } of tools) {
      const other = this.#started.find((each) => each !== extension && each.tools.some((tool) => tool.name === name));
      if (other) throw new Error(`its tool ${name} has the name of one in ${other.name}`);
      if (!isDeclarable({ name, parameters }))
        throw new Error(
          `its tool ${name} needs Type.Object parameters, and a free name of up to 64 letters, digits, _ and -`,
        );
    }
    for (const { name, baseDir } of skills) {
      await assertHiddenOutside(baseDir, hiddenPaths(this.#config)).catch(() => {
        throw new Error(`its skill ${name} needs a folder of its own, since agents can read all of ${baseDir}`);
      });
    }
    const isFree = (name: string): boolean =>
      name !== "" && !isCommandTaken(name, this.#config.plugins) && !this.commands.some((each) => each.name === name);
    for (const { original, description, template } of [
      ...runner
        .getRegisteredCommands()
        .map((each) => ({ ...each, original: each.invocationName, template: undefined })),
      ...templates.map((each) => ({ ...each, original: each.name, template: each.content })),
    ]) {
      const word = original.toLowerCase().replace(/[^a-z0-9_-]+/g, "-");
      const name = [word, `pi-${word}`].map((each) => each.slice(0, 32)).find(isFree);
      if (!name) throw new Error(`the name of its command /${original} is taken`);
      this.commands.push({ name, original, template, extension, description: description?.trim() || original });
    }
    if (this.commands.length > MOST_COMMANDS)
      throw new Error(`with it there are more than ${MOST_COMMANDS} commands and templates`);
  }
}

/** Whether every provider takes the tool, under a name that the bot does not read in its own way. */
export function isDeclarable({ name, parameters }: { name: string; parameters: object }): boolean {
  return /^(?!tool_(search|call)$|mcp__)[\w-]{1,64}$/.test(name) && (parameters as { type?: string }).type === "object";
}

async function load(runtime: ModelRuntime, config: Config): Promise<ExtensionHost> {
  const pi = await import("./pi-bundle.ts");
  pi.preparePi();
  const eventBus = pi.createEventBus();
  const all: Extension[] = [];
  for (const entry of config.pi.extensions) {
    await naming(entry.source, config, async () => {
      const path = await locate(entry.source, config);
      if (all.some((other) => other.path === path)) throw new Error("it is listed twice");
      const extension = new Extension(pi, config, entry, { path, eventBus });
      await extension.load(runtime);
      all.push(extension);
    });
  }
  return new ExtensionHost(all, config);
}

/** Pi is only ever given a path that exists, so it installs nothing. */
async function locate(source: string, { projectDir, workDir }: Config): Promise<string> {
  const name = source.replace(/^npm:/, "");
  const folders = /^[.~/]/.test(name) ? [] : (createRequire(join(projectDir, "/")).resolve.paths(`${name}/`) ?? []);
  const asPath = resolve(projectDir, source.replace(/^~(?=\/)/, homedir));
  const found = [asPath, ...folders.map((folder) => join(folder, name))].find((path) => existsSync(path));
  if (!found) {
    const fix = "Give a path from the config's folder, or run npm install there and list the package by its name.";
    throw new Problem("there is no such file, folder or installed package.", fix);
  }
  const [path, workspace] = await Promise.all([realLocation(found), realLocation(workDir)]);
  if (!isWithin(workspace, path)) return path;
  throw new Problem("it is in the workspace, where agents could change its code.", "Move it out of workDir.");
}

async function naming(source: string, config: Config, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const cause = `it cannot be loaded: ${brief(secretsOf(config).redact(explain(error)), 600).replace(/\.$/, "")}.`;
    const problem = error instanceof Problem ? error : new Problem(cause, CORRECT_IT);
    throw new ChecksFailed([failure(`extension ${source}`, problem)]);
  }
}
