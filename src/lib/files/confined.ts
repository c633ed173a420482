import { isUtf8 } from "node:buffer";
import { constants } from "node:fs";
import { type FileHandle, mkdir, open, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import pLimit from "p-limit";
import { isWithin, realLocation } from "../paths.ts";
import { type PageOptions, page, type Redact, replaceOnce } from "./pages.ts";

const MAX_TEXT_BYTES = 10 * 1024 * 1024;

const FOLDER = "is a folder. Name a file inside it.";
const SPECIAL = "is a pipe, socket or device, not a regular file.";
const UNDER_FILE = "goes through a file as if it were a folder. Check the path.";

/** The system's own messages name the resolved path and no fix, so they are reworded. */
const PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: "does not exist, or is a link that leads nowhere. Check the path.",
  EISDIR: FOLDER,
  ENXIO: SPECIAL,
  ENOTDIR: UNDER_FILE,
  EEXIST: UNDER_FILE,
  ELOOP: "is a link that leads in a circle.",
  EACCES: "cannot be opened: permission denied.",
  ENAMETOOLONG: "is too long for a file name.",
  ERR_INVALID_ARG_VALUE: "is not a valid path.",
};

/**
 * The agents' files. Only regular files inside the root are ever read or written, wherever links lead.
 * A path is relative to the root, or absolute: every shell mode shows the root at its real path.
 */
export class Workspace {
  readonly #root: string;
  readonly #redact: Redact;
  /** Calls take turns, so that two edits of one file both land and a read never sees half a write. */
  readonly #inTurn = pLimit(1);

  /** `redact` runs before `read` cuts a text, so that a cut cannot leave half a secret. */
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
  write(path: string, content: string | Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
    return this.#use(path, constants.O_WRONLY | constants.O_CREAT, async (file) => {
      await file.truncate();
      await writeFile(file, content);
    });
  }

  /** Replaces `oldText`, which must occur exactly once. */
  edit(path: string, oldText: string, newText: string): Promise<void> {
    return this.#use(path, constants.O_RDWR, async (file) => {
      const edited = Buffer.from(replaceOnce(await readText(file, path), oldText, newText));
      await file.write(edited, { position: 0 });
      await file.truncate(edited.length);
    });
  }

  #use<T>(path: string, flags: number, action: (file: FileHandle) => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      try {
        return await this.#open(path, flags, action);
      } catch (error) {
        const problem = PROBLEMS[(error as NodeJS.ErrnoException).code ?? ""];
        throw problem ? new Error(`${path} ${problem}`, { cause: error }) : error;
      }
    });
  }

  async #open<T>(path: string, flags: number, action: (file: FileHandle) => Promise<T>): Promise<T> {
    const root = await realLocation(this.#root);
    const location = await realLocation(resolve(root, path));
    if (/^~(\/|$)/.test(path) || !isWithin(root, location)) throw outside(path, root);
    if (flags & constants.O_CREAT) await mkdir(location === root ? root : dirname(location), { recursive: true });

    // Without O_NONBLOCK, opening a named pipe waits for its other end.
    await using file = await open(location, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    // A running command may have swapped a folder for a link since the check. Linux can name what was really opened.
    const opened = await realpath(process.platform === "linux" ? `/proc/self/fd/${file.fd}` : location);
    if (!isWithin(root, opened)) throw outside(path, root);

    const stats = await file.stat();
    if (!stats.isFile()) throw new Error(`${path} ${stats.isDirectory() ? FOLDER : SPECIAL}`);
    return await action(file);
  }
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
