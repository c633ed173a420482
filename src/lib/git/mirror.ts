import { existsSync, rmSync, statSync } from "node:fs";
import { mkdir, mkdtempDisposable, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lazy } from "../async.ts";
import { isWithin, realLocation } from "../paths.ts";
import { Problem } from "../problem.ts";
import { cutMiddle } from "../text/words.ts";
import { assertRecentGit, type GitOptions, type GitResult, runGit } from "./run.ts";

/** Git holds a ref's lock for an instant. One that is older than this was left by a kill. */
const STALE_MS = 10_000;
const PAUSE_MS = 200;
const MOST_TRIES = (2 * STALE_MS) / PAUSE_MS;
const LOCKED = /Unable to create '(.+\.lock)': File exists/g;
const OVERTAKEN = /but expected|reference already exists|incorrect old value/;
/** These outrank any .gitattributes, which could call a text binary or name a program for it. */
const ATTRIBUTES = "* !diff !merge !filter !text !eol !working-tree-encoding !conflict-marker-size\n";

/** A bare repository that only the bot writes. It is made on first use, and any number of processes may share it. */
export class Mirror {
  readonly folder: string;
  readonly #ready = lazy(() => this.#create());

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Waits out other writers, and clears the locks of dead ones. */
  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    await this.#ready();
    for (let tries = 1; ; tries++) {
      const result = await runGit(args, { ...options, env: { ...options.env, GIT_DIR: this.folder } });
      if (result.code === 0 || tries === MOST_TRIES) return result;
      const home = await realLocation(this.folder);
      const named = await Promise.all(
        [...result.complaint.matchAll(LOCKED)].map(([, path = ""]) => realLocation(path)),
      );
      // A server's complaint may name any path.
      const locks = named.filter((path) => isWithin(home, path));
      if (locks.length === 0 && !(args[0] === "fetch" && OVERTAKEN.test(result.complaint))) return result;
      for (const lock of locks) {
        const made = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
        if (made !== undefined && Math.abs(Date.now() - made) > STALE_MS) rmSync(lock, { force: true });
      }
      await sleep(PAUSE_MS, undefined, { signal: options.signal });
    }
  }

  /** The output of a command that has to succeed, without its last line break. */
  async text(args: string[], options?: GitOptions): Promise<string> {
    const result = await this.run(args, options);
    if (result.code !== 0) throw this.failure(result);
    return result.output.toString().replace(/\n$/, "");
  }

  /** The same, for a command whose exit code 1 means that there is no such thing. */
  async find(args: string[]): Promise<string | undefined> {
    const result = await this.run(args);
    if (result.code > 1) throw this.failure(result);
    return result.code === 0 ? result.output.toString().trim() : undefined;
  }

  read(ref: string): Promise<string | undefined> {
    return this.find(["rev-parse", "--quiet", "--verify", `${ref}^{commit}`]);
  }

  /** By their names below `prefix`, which ends in a slash. */
  async refs(prefix: string): Promise<Map<string, string>> {
    const listed = await this.text(["for-each-ref", "--format=%(objectname) %(refname)", prefix]);
    return new Map(listed.match(/.+/g)?.map((line) => [line.slice(41 + prefix.length), line.slice(0, 40)]));
  }

  failure({ complaint }: GitResult): Problem {
    return new Problem(
      `git failed in ${this.folder}: ${cutMiddle(complaint.trim(), 600)}`,
      "Check that the disk has room, and run roundtable doctor.",
    );
  }

  /** It gets its name only when it is whole. */
  async #create(): Promise<void> {
    if (existsSync(join(this.folder, "HEAD"))) return;
    await assertRecentGit();
    await mkdir(dirname(this.folder), { recursive: true, mode: 0o700 });
    await using aside = await mkdtempDisposable(`${this.folder}.new-`);
    const made = join(aside.path, "git");
    const env = { GIT_DEFAULT_HASH: "sha1", GIT_DEFAULT_REF_FORMAT: "files" };
    const result = await runGit(["init", "--bare", "--template=", "--initial-branch=unused", made], { env });
    if (result.code !== 0) throw this.failure(result);
    await mkdir(join(made, "info"));
    await writeFile(join(made, "info/attributes"), ATTRIBUTES);
    await rename(made, this.folder).catch((error: unknown) => {
      if (!existsSync(join(this.folder, "HEAD"))) throw error;
    });
  }
}
