import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ReadWriteFs } from "just-bash";
import { isWithin } from "../../lib/paths.ts";
import { statsOf } from "../../lib/versions/copies.ts";
import type { Recorder } from "../../lib/versions/recorder.ts";

type Given<Name extends keyof ReadWriteFs> = ReadWriteFs[Name] extends (...args: infer Args) => unknown ? Args : never;

/** The workspace as the virtual shell sees it. A version of everything is kept before it is changed. */
export class WorkspaceFs extends ReadWriteFs {
  /** Commands such as `rm -f` keep an error to themselves, so these are added to the output. */
  readonly refusals = new Set<string>();
  readonly #root: string;
  readonly #recorder: Recorder | undefined;

  constructor(root: string, maxFileReadSize: number, recorder?: Recorder) {
    super({ root, maxFileReadSize });
    this.#root = root;
    this.#recorder = recorder;
  }

  /** Opening a named pipe would block one of the few I/O threads that the whole bot shares, beyond any time limit. */
  override async readFileBuffer(path: string): Promise<Uint8Array> {
    const { isFile, isDirectory } = await this.stat(path);
    if (!isFile && !isDirectory) throw new Error(`EACCES: not a regular file, open '${path}'`);
    return super.readFileBuffer(path);
  }

  override async writeFile(...args: Given<"writeFile">): Promise<void> {
    if (!statsOf(join(this.#root, args[0]))?.isDirectory()) this.#announce("willDestroy", args[0]);
    return super.writeFile(...args);
  }

  override async appendFile(...args: Given<"appendFile">): Promise<void> {
    this.#announce("willChange", args[0]);
    return super.appendFile(...args);
  }

  override async mkdir(...args: Given<"mkdir">): Promise<void> {
    this.#announce("willChange", args[0]);
    return super.mkdir(...args);
  }

  override async createExclusive(...args: Given<"createExclusive">): Promise<void> {
    this.#announce("willChange", args[0]);
    return super.createExclusive(...args);
  }

  override async chmod(...args: Given<"chmod">): Promise<void> {
    this.#announce("willChange", args[0]);
    return super.chmod(...args);
  }

  override async link(...args: Given<"link">): Promise<void> {
    this.#announce("willChange", args[1]);
    return super.link(...args);
  }

  /** Python removes an empty folder without `recursive`, which just-bash would refuse. */
  override async rm(...[path, options]: Given<"rm">): Promise<void> {
    this.#announce("willDestroy", path);
    const isFolder = !options?.recursive && (await this.lstat(path).catch(() => undefined))?.isDirectory;
    const isEmptyFolder = isFolder && (await this.readdir(path)).length === 0;
    return super.rm(path, isEmptyFolder ? { ...options, recursive: true } : options);
  }

  override async cp(...args: Given<"cp">): Promise<void> {
    this.#announce("willCopy", args[0], args[1]);
    return super.cp(...args);
  }

  override async mv(...args: Given<"mv">): Promise<void> {
    this.#announce("willMove", args[0], args[1]);
    return super.mv(...args);
  }

  #announce(what: Exclude<keyof Recorder, "covers" | "end">, path: string, second = path): void {
    const [from, to] = [this.#locate(path), this.#locate(second)];
    // The shell follows no link, and refuses such a path itself.
    if (!from || !to) return;
    try {
      this.#recorder?.[what](from, to);
    } catch (error) {
      this.refusals.add((error as Error).message);
      throw error;
    }
  }

  #locate(path: string): string | undefined {
    const location = join(this.#root, path, ".");
    let folder = dirname(location);
    while (!statsOf(folder)) folder = dirname(folder);
    const isPlain = !statsOf(folder)?.isSymbolicLink() && realpathSync(folder) === folder;
    return isPlain && isWithin(this.#root, location) ? location : undefined;
  }
}
