import { isUtf8 } from "node:buffer";
import { constants, existsSync } from "node:fs";
import { type FileHandle, mkdir, open, realpath, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import { isWithin, realLocation } from "../paths.ts";
import { applyEdits, type Edit } from "./edits.ts";
import { type PageOptions, page, type Redact } from "./pages.ts";
import { type Content, writeWhole } from "./write-whole.ts";

const MAX_TEXT_BYTES = 10 * 1024 * 1024;

const FOLDER = "is a folder. Name a file inside it.";
const SPECIAL = "is a pipe, socket or device, not a regular file.";
const UNDER_FILE = "goes through a file as if it were a folder. Check the path.";
const NO_ROOM = "was not changed, because there is no room for it on the disk. Make room, and try again.";

type Action<T> = (file: FileHandle, replace: (content: Content) => Promise<void>) => Promise<T>;

/** The system's own messages name the resolved path and no fix, so they are reworded. */
const PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: "does not exist, or is a link that leads nowhere. Check the path.",
  EISDIR: FOLDER,
  ENXIO: SPECIAL,
  ENOTDIR: UNDER_FILE,
  EEXIST: UNDER_FILE,
  ELOOP: "is a link that leads in a circle.",
  EACCES: "cannot be opened: permission denied.",
  ENOSPC: NO_ROOM,
  EDQUOT: NO_ROOM,
  EFBIG: NO_ROOM,
  ENAMETOOLONG: "is too long for a file name.",
  ERR_INVALID_ARG_VALUE: "is not a valid path.",
};

/**
 * The agents' files. Only regular files inside the root are ever read or written, wherever links lead.
 * A path is relative to the root, or absolute: every shell mode shows the root at its real path.
 * A write that fails leaves the file as it was.
 */
export class Workspace {
  readonly #root: string;
  readonly #redact: Redact;
  /** Calls take turns, so that two edits of one file both land and a read never sees half a write. */
  readonly #inTurn = pLimit(1);

  /** `redact` runs before a text is cut, so that a cut cannot leave half a secret. */
  constructor(root: string, redact: Redact = (text) => text) {
    this.#root = resolve(root);
    this.#redact = redact;
  }

  /** One page of a text file. */
  async read(path: string, options: PageOptions = {}): Promise<string> {
    const text = await this.#use(path, constants.O_RDONLY, (file) => readText(file, path));
    return page(this.#redact(text), options);
  }

  /** The whole file, as it is. A file larger than `maxBytes` is refused unread. */
  bytes(path: string, maxBytes: number): Promise<Buffer> {
    return this.#use(path, constants.O_RDONLY, (file) => readBytes(file, path, maxBytes));
  }

  /** Where a write to `path` would land. Undefined if it would be refused. */
  async locate(path: string): Promise<string | undefined> {
    const root = await realLocation(this.#root);
    const location = await realLocation(resolve(root, path)).catch(() => undefined);
    if (!location || location === root || !isWithin(root, location)) return undefined;
    return (await stat(location).catch(() => undefined))?.isDirectory() ? undefined : location;
  }

  /** Creates or overwrites a file, and makes the folders above it. */
  write(path: string, content: Content): Promise<void> {
    return this.#use(path, constants.O_WRONLY | constants.O_CREAT, (_, replace) => replace(content));
  }

  /** Adds to the end of a file, which it creates if need be. */
  append(path: string, content: string): Promise<void> {
    return this.#use(path, constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND, async (file) => {
      const { size } = await file.stat();
      try {
        await writeFile(file, content);
      } catch (error) {
        await file.truncate(size);
        throw error;
      }
    });
  }

  /** Makes all the edits, or none. */
  edit(path: string, edits: Edit[]): Promise<void> {
    return this.#use(path, constants.O_RDWR, async (file, replace) =>
      replace(applyEdits(await readText(file, path), edits, this.#redact)),
    );
  }

  #use<T>(path: string, flags: number, action: Action<T>): Promise<T> {
    return this.#inTurn(async () => {
      try {
        return await this.#open(path, flags, action);
      } catch (error) {
        const problem = PROBLEMS[(error as NodeJS.ErrnoException).code ?? ""];
        throw problem ? new Error(`${path} ${problem}`, { cause: error }) : error;
      }
    });
  }

  async #open<T>(path: string, flags: number, action: Action<T>): Promise<T> {
    const root = await realLocation(this.#root);
    const location = await realLocation(resolve(root, path));
    if (/^~(\/|$)/.test(path) || !isWithin(root, location)) throw outside(path, root);
    if (flags & constants.O_CREAT) await mkdir(location === root ? root : dirname(location), { recursive: true });
    const isNew = Boolean(flags & constants.O_CREAT) && !existsSync(location);

    // Without O_NONBLOCK, opening a named pipe waits for its other end.
    await using file = await open(location, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    if (!isWithin(root, await realpath(pathOf(file, location)))) throw outside(path, root);

    const stats = await file.stat();
    if (!stats.isFile()) throw new Error(`${path} ${stats.isDirectory() ? FOLDER : SPECIAL}`);

    const byName = async (work: (name: string) => Promise<void>): Promise<void> => {
      await using folder = await open(dirname(location), constants.O_RDONLY | constants.O_DIRECTORY);
      const opened = pathOf(folder, dirname(location));
      if (!isWithin(root, await realpath(opened))) throw outside(path, root);
      await work(join(opened, basename(location)));
    };
    try {
      return await action(file, (content) => byName((name) => writeWhole(name, content, stats.mode & 0o777)));
    } catch (error) {
      if (isNew) await byName(rm);
      throw error;
    }
  }
}

/** A running command may swap a folder for a link after a check. Linux can name what was really opened. */
function pathOf({ fd }: FileHandle, location: string): string {
  return process.platform === "linux" ? `/proc/self/fd/${fd}` : location;
}

function outside(path: string, root: string): Error {
  return new Error(`${path} leads outside the workspace. Use a path inside ${root}, or relative to it.`);
}

async function readBytes(file: FileHandle, path: string, maxBytes: number): Promise<Buffer> {
  const { size } = await file.stat();
  if (size > maxBytes) {
    throw new Error(
      `${path} has ${size} bytes, over the limit of ${maxBytes}. Take a part of it with a shell command.`,
    );
  }
  return file.readFile();
}

async function readText(file: FileHandle, path: string): Promise<string> {
  const bytes = await readBytes(file, path, MAX_TEXT_BYTES);
  if (bytes.includes(0) || !isUtf8(bytes)) {
    throw new Error(`${path} is a binary file, not UTF-8 text. Inspect or convert it with a shell command.`);
  }
  return bytes.toString();
}
