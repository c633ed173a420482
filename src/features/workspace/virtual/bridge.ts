// What Python and JavaScript ask of the shell, as JSON. just-bash gives them whole files only, and no time zones.
import * as fs from "node:fs";
import { format } from "node:util";
import type { ShellFs } from "./shell-files.ts";
import type { Stream } from "./terminal.ts";

export const ZONES = "/usr/share/zoneinfo";
/** An answer must fit just-bash's buffer. */
const PIECE = 2 ** 20;

export class Bridge {
  readonly #files: ShellFs;
  /** The bot's own descriptors are in the same table, so only these may be named. */
  readonly #open = new Set<number>();
  #text = "";

  constructor(files: ShellFs) {
    this.#files = files;
  }

  /** Takes `[name, ...arguments]`, and gives `{ value }` or `{ code, message }`. */
  async answer(request: string): Promise<string> {
    try {
      const [name, ...args] = JSON.parse(request);
      if (!Object.hasOwn(this.#calls, name)) throw new Error(`No call is named ${name}.`);
      return JSON.stringify({ value: (await (this.#calls[name] as (...args: unknown[]) => unknown)(...args)) ?? null });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return JSON.stringify({ code: code ?? /^E[A-Z]+/.exec(message)?.[0] ?? "EIO", message });
    }
  }

  close(): void {
    for (const fd of this.#open) fs.closeSync(fd);
    this.#open.clear();
  }

  #own(fd: number): number {
    if (!this.#open.has(fd)) throw new Error("EBADF: bad file descriptor");
    return fd;
  }

  #resolve(path: string): string {
    return this.#files.resolvePath("/", path);
  }

  async #openFile(path: string, flags: string[]): Promise<number | undefined> {
    const known = ["O_WRONLY", "O_RDWR", "O_CREAT", "O_EXCL", "O_TRUNC", "O_APPEND"] as const;
    const bits = known.reduce((all, name) => (flags.includes(name) ? all | fs.constants[name] : all), 0);
    return this.#files.open(this.#resolve(path), bits);
  }

  readonly #calls: Record<string, (...args: never[]) => unknown> = {
    open: async (path: string, flags: string[]) => {
      const fd = await this.#openFile(path, flags);
      if (fd !== undefined) this.#open.add(fd);
      return fd;
    },
    read: (fd: number, at: number, length: number) => {
      const buffer = Buffer.alloc(Math.min(length, PIECE));
      return buffer.toString("base64", 0, fs.readSync(this.#own(fd), buffer, 0, buffer.length, at));
    },
    write: (fd: number, at: number | null, data: string) =>
      this.#files.writingTo(this.#own(fd), () => fs.writeSync(fd, Buffer.from(data, "base64"), 0, undefined, at)),
    size: (fd: number) => fs.fstatSync(this.#own(fd)).size,
    truncate: (fd: number, size: number) => this.#files.writingTo(this.#own(fd), () => fs.ftruncateSync(fd, size)),
    close: (fd: number) => {
      fs.closeSync(this.#own(fd));
      this.#open.delete(fd);
    },
    rename: (from: string, to: string) => this.#files.mv(this.#resolve(from), this.#resolve(to)),
    mkdir: (path: string) => this.#files.mkdir(this.#resolve(path)),
    print: (data: string, stream: Stream = "stdout") => this.#files.terminal.write(stream, Buffer.from(data, "base64")),
    utime: (path: string, ...[read, changed]: [number, number]) =>
      this.#files.utimes(this.#resolve(path), new Date(read * 1000), new Date(changed * 1000)),
    zone: (name: string) => fs.readFileSync(`${ZONES}/${/^\w[\w+/-]*$/.exec(name)?.[0] ?? "none"}`, "base64"),

    writeFile: async (path: string, flags: string[], data: string, encoding: BufferEncoding) => {
      const bytes = Buffer.from(data, encoding);
      const fd = await this.#openFile(path, flags);
      if (fd === undefined)
        return this.#files[flags.includes("O_APPEND") ? "appendFile" : "writeFile"](this.#resolve(path), bytes);
      try {
        this.#files.writingTo(fd, () => fs.writeFileSync(fd, bytes));
      } finally {
        fs.closeSync(fd);
      }
    },
    readText: async (path: string, encoding: BufferEncoding, piece: number) => {
      if (piece === 0)
        this.#text = Buffer.from(await this.#files.readFileBuffer(this.#resolve(path))).toString(encoding);
      this.#files.recoded.clear();
      return this.#text.slice(piece * PIECE, (piece + 1) * PIECE);
    },
    log: (stream: Stream, values: Described[]) =>
      this.#files.terminal.write(stream, Buffer.from(`${format(...values.map(revive))}\n`)),
    date: (method: string, time: number, locales: string, options: Intl.DateTimeFormatOptions) =>
      new Date(time)[method === "toLocaleDateString" ? method : "toLocaleTimeString"](locales, options),
    zoneName: (time: number, timeZone: string, timeZoneName: "long" | "longOffset") =>
      new Intl.DateTimeFormat("en", { timeZone, timeZoneName }).formatToParts(time).at(-1)?.value,
  };
}

/** A JavaScript value as JSON: its kind, and its text or its members. */
type Described = [kind: string, text: string, members?: Described[]];

function revive([kind, text, described = []]: Described): unknown {
  const members = described.map(revive);
  const pairs = members as [string, unknown][];
  const shown = { [Symbol.for("nodejs.util.inspect.custom")]: () => text };
  const kinds: Record<string, () => unknown> = {
    string: () => text,
    number: () => Number(text),
    Array: () => members,
    Set: () => new Set(members),
    Map: () => new Map(pairs),
    Buffer: () => Buffer.from(text, "hex"),
    Object: () =>
      Object.assign(
        text === "Object" ? {} : new (Object.defineProperty(class {}, "name", { value: text }))(),
        Object.fromEntries(pairs),
      ),
  };
  return Object.hasOwn(kinds, kind) ? kinds[kind]?.() : Object.assign(shown, { toString: () => text });
}
