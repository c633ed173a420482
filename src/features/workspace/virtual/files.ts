import { closeSync, constants, openSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ReadWriteFs } from "just-bash";
import { isWithin } from "../../../lib/paths.ts";
import { statsOf } from "../../../lib/versions/copies.ts";
import type { Recorder, Step } from "../../../lib/versions/recorder.ts";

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
    const open = (): number => openSync(location, flags | O_NOFOLLOW | O_NONBLOCK);
    if (!(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC))) return open();
    using _ = this.#announce(path, (recorder, at) =>
      flags & O_APPEND && !(flags & O_TRUNC) ? recorder.willChange(at) : recorder.willDestroy(at),
    );
    // The file's other names may be outside the workspace. just-bash gives this one a copy of its own.
    if (stats && stats.nlink > 1) await super.appendFile(path, "");
    return open();
  }

  /** Runs a write to a descriptor that `open` gave. */
  writingTo<T>(fd: number, write: () => T): T {
    using _ = this.#recorder?.willWriteTo(fd);
    return write();
  }

  override async writeFile(...args: Given<"writeFile">): Promise<void> {
    using _ = this.#announce(args[0], (recorder, at) =>
      statsOf(at)?.isDirectory() ? undefined : recorder.willDestroy(at, { bytes: sizeOf(...args) }),
    );
    await super.writeFile(...args);
  }

  override async appendFile(...args: Given<"appendFile">): Promise<void> {
    // just-bash creates a missing file by renaming, which would replace one that another command has just made.
    if (!statsOf(join(this.#root, args[0])) && statsOf(dirname(join(this.#root, args[0])))) {
      closeSync(await this.open(args[0], constants.O_CREAT | constants.O_APPEND));
    }
    const write = { bytes: sizeOf(...args), append: true };
    using _ = this.#announce(args[0], (recorder, at) => recorder.willChange(at, write));
    await super.appendFile(...args);
  }

  override async mkdir(...args: Given<"mkdir">): Promise<void> {
    using _ = this.#announce(args[0]);
    await super.mkdir(...args);
  }

  override async createExclusive(...args: Given<"createExclusive">): Promise<void> {
    using _ = this.#announce(args[0]);
    await super.createExclusive(...args);
  }

  override async chmod(...args: Given<"chmod">): Promise<void> {
    using _ = this.#announce(args[0]);
    await super.chmod(...args);
  }

  override async utimes(...args: Given<"utimes">): Promise<void> {
    using _ = this.#announce(args[0], (recorder, at) => (recorder.covers(at) ? recorder.willChange(at) : undefined));
    await super.utimes(...args);
  }

  override async link(...args: Given<"link">): Promise<void> {
    using _ = this.#announce(args[1]);
    await super.link(...args);
  }

  /** Python removes an empty folder without `recursive`, which just-bash would refuse. */
  override async rm(...[path, options]: Given<"rm">): Promise<void> {
    using _ = this.#announce(path, (recorder, at) => recorder.willDestroy(at));
    const isFolder = !options?.recursive && (await this.lstat(path).catch(() => undefined))?.isDirectory;
    const isEmptyFolder = isFolder && (await this.readdir(path)).length === 0;
    await super.rm(path, isEmptyFolder ? { ...options, recursive: true } : options);
  }

  override async cp(...args: Given<"cp">): Promise<void> {
    const from = this.#locate(args[0]);
    using _ = this.#announce(args[1], (recorder, to) => (from ? recorder.willCopy(from, to) : undefined));
    await super.cp(...args);
  }

  override async mv(...args: Given<"mv">): Promise<void> {
    const from = this.#locate(args[0]);
    using _ = this.#announce(args[1], (recorder, to) => (from ? recorder.willMove(from, to) : undefined));
    await super.mv(...args);
  }

  #announce(
    path: string,
    tell = (recorder: Recorder, location: string): Step | undefined => recorder.willChange(location),
  ): Step | undefined {
    const location = this.#locate(path);
    // The shell follows no link, and refuses such a path itself.
    if (!location || !this.#recorder) return undefined;
    try {
      return tell(this.#recorder, location);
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

function sizeOf(...[, content, options]: Given<"writeFile">): number {
  return Buffer.byteLength(content, typeof options === "string" ? options : options?.encoding);
}
