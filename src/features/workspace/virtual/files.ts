import { closeSync, constants, openSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ReadWriteFs } from "just-bash";
import { isWithin } from "../../../lib/paths.ts";
import { statsOf } from "../../../lib/versions/copies.ts";
import type { Recorder } from "../../../lib/versions/recorder.ts";

export const MAX_DATA_BYTES = 64 * 1024 * 1024;

type Given<Name extends keyof ReadWriteFs> = ReadWriteFs[Name] extends (...args: infer Args) => unknown ? Args : never;

/** The workspace as the virtual shell sees it. A version of everything is kept before it is changed. */
export class WorkspaceFs extends ReadWriteFs {
  /** Commands such as `rm -f` keep an error to themselves, so these are added to the output. */
  readonly refusals = new Set<string>();
  readonly #root: string;
  readonly #recorder: Recorder | undefined;

  constructor(root: string, recorder?: Recorder) {
    super({ root, maxFileReadSize: MAX_DATA_BYTES });
    this.#root = root;
    this.#recorder = recorder;
  }

  /** Opening a named pipe would block one of the few I/O threads that the whole bot shares, beyond any time limit. */
  override async readFileBuffer(path: string): Promise<Uint8Array> {
    const { isFile, isDirectory } = await this.stat(path);
    if (!isFile && !isDirectory) throw new Error(`EACCES: not a regular file, open '${path}'`);
    return super.readFileBuffer(path);
  }

  /** A real descriptor, through which an append or a change in place leaves what others write alone. */
  async open(path: string, flags: number): Promise<number> {
    const { O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_APPEND, O_TRUNC, O_NOFOLLOW, O_NONBLOCK } = constants;
    const location = this.#locate(path);
    if (!location) throw new Error(`EACCES: behind a link, open '${path}'`);
    const stats = statsOf(location);
    if (stats && flags & O_EXCL) throw new Error(`EEXIST: file already exists, open '${path}'`);
    if (stats && !stats.isFile())
      throw new Error(`${stats.isDirectory() ? "EISDIR" : "EACCES"}: not a regular file, open '${path}'`);
    if (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) {
      this.#announce(flags & O_APPEND && !(flags & O_TRUNC) ? "willChange" : "willDestroy", path);
      // The file's other names may be outside the workspace. just-bash gives this one a copy of its own.
      if (stats && stats.nlink > 1) await super.appendFile(path, "");
    }
    return openSync(location, flags | O_NOFOLLOW | O_NONBLOCK);
  }

  override async writeFile(...args: Given<"writeFile">): Promise<void> {
    if (!statsOf(join(this.#root, args[0]))?.isDirectory()) this.#announce("willDestroy", args[0]);
    return super.writeFile(...args);
  }

  override async appendFile(...args: Given<"appendFile">): Promise<void> {
    // just-bash creates a missing file by renaming, which would replace one that another command has just made.
    if (!statsOf(join(this.#root, args[0])) && statsOf(dirname(join(this.#root, args[0])))) {
      closeSync(await this.open(args[0], constants.O_CREAT | constants.O_APPEND));
    }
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
