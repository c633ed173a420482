import { isAscii, isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Bash, type ByteString, InMemoryFs, MountableFs, OverlayFs, unsafeBytesFromLatin1 } from "just-bash";
import { isWithin } from "../../../lib/paths.ts";
import { Bridge } from "./bridge.ts";
import { contentOf, type Writing } from "./bytes.ts";
import { MAX_DATA_BYTES, WorkspaceFs } from "./files.ts";
import { forEngine } from "./javascript-bootstrap.ts";
import { STDERR, STDOUT, type Terminal } from "./terminal.ts";

/** Python writes a call to the first, and reads the answer from the second. */
export const CALL = "/dev/.call";
export const ANSWER = "/dev/.answer";

const KEPT_TEXTS = 20;
const PAUSE_EVERY_MS = 50;

interface Layout {
  command: string;
  workDir: string;
  workspace: WorkspaceFs;
  tmpDir: string;
  readable: string[];
  terminal: Terminal;
  refuse(reason: string): void;
}

/** All that one command sees. The workspace is at its real path. What is around it and /tmp is in memory. */
export class ShellFs extends MountableFs {
  readonly bridge: Bridge;
  readonly terminal: Terminal;
  /** The file that `node` is running. */
  script: string | undefined;
  /** Bits of the text that was read and is not UTF-8, as they would look if a shell variable had recoded them. */
  readonly recoded = new Map<string, string>();
  readonly #layout: Layout;
  readonly #disks: [mountPoint: string, WorkspaceFs | undefined][];

  /** UTF-8 text that was read, which may hold the same words by right. */
  #sound: Buffer[] = [];
  #lastPause = 0;
  #answer = "";
  #stderr = "";

  constructor(layout: Layout) {
    const { workDir, workspace, tmpDir, readable } = layout;
    const memory = new InMemoryFs(
      { [STDOUT]: "", [STDERR]: "", [CALL]: "", [ANSWER]: "" },
      { maxTotalBytes: MAX_DATA_BYTES },
    );
    // Given a bare file system, just-bash furnishes it with /bin, /dev and /tmp.
    new Bash({ fs: memory });
    const tmp = new WorkspaceFs(tmpDir);
    // Mounts cannot nest, and the workspace may lie under /tmp, so /tmp is a layer below it.
    super({ base: new MountableFs({ base: memory, mounts: [{ mountPoint: "/tmp", filesystem: tmp }] }) });
    this.mount(workDir, workspace);
    for (const root of readable) {
      this.mount(root, new OverlayFs({ root, mountPoint: "/", readOnly: true, maxFileReadSize: MAX_DATA_BYTES }));
    }
    this.#layout = layout;
    this.terminal = layout.terminal;
    this.bridge = new Bridge(this);
    this.#disks = [
      [workDir, workspace],
      ...readable.map((root): [string, undefined] => [root, undefined]),
      ["/tmp", tmp],
    ];
  }

  /** A real file descriptor, or nothing if the path is not on a disk that may be written. */
  async open(path: string, flags: number): Promise<number | undefined> {
    const [mountPoint = "", disk] = this.#disks.find(([root]) => isWithin(root, path)) ?? [];
    return disk?.open(path.slice(mountPoint.length) || "/", flags);
  }

  /** Runs a write to such a descriptor. */
  writingTo<T>(fd: number, write: () => T): T {
    return this.#layout.workspace.writingTo(fd, write);
  }

  /** What a program has written to /dev/stderr by name. */
  takeStderr(): string {
    const text = this.#stderr;
    this.#stderr = "";
    return text;
  }

  override async readFile(...[path, options]: Parameters<MountableFs["readFile"]>): Promise<string> {
    const encoding = typeof options === "string" ? options : options?.encoding;
    const text = Buffer.from(await this.readFileBuffer(path)).toString(encoding ?? "utf8");
    return path === this.script ? forEngine(text) : text;
  }

  override async readFileBytes(path: string): Promise<ByteString> {
    return unsafeBytesFromLatin1(await this.readFile(path, "latin1"));
  }

  override async readFileBuffer(path: string): Promise<Uint8Array> {
    if (path === ANSWER) return Buffer.from(this.#answer);
    const bytes = await super.readFileBuffer(path);
    if (!isUtf8(bytes)) {
      this.recoded.set("\ufffd", path);
      const text = bytes.includes(0) ? "" : Buffer.from(bytes.subarray(0, 10_000)).toString("latin1");
      for (const bit of text.match(/\w{0,3}[\x80-\xff]\w{0,3}/g)?.slice(0, 20) ?? []) this.recoded.set(bit, path);
    } else if (!isAscii(bytes)) this.#sound = [...this.#sound.slice(-KEPT_TEXTS), Buffer.from(bytes)];
    return bytes;
  }

  override async writeFile(...args: Writing): Promise<void> {
    if (!(await this.#isForDevice(args))) await super.writeFile(...args);
  }

  override async appendFile(...args: Writing): Promise<void> {
    if (!(await this.#isForDevice(args))) await super.appendFile(...args);
  }

  async #isForDevice(args: Writing): Promise<boolean> {
    // just-bash never yields, so a loop would not hear that it is to stop.
    if (Date.now() - this.#lastPause > PAUSE_EVERY_MS) this.#lastPause = await setImmediate(Date.now());
    const [path] = args;
    const bytes = contentOf(...args);
    if (path === STDOUT || path === STDERR) this.terminal.write(path === STDOUT ? "stdout" : "stderr", bytes);
    else if (path === "/dev/stderr") this.#stderr += bytes.toString();
    else if (path === "/dev/stdout" && bytes.length > 0)
      this.#layout.refuse("/dev/stdout cannot be written as a file; use a pipe");
    else if (path === CALL) this.#answer = bytes.length > 0 ? await this.bridge.answer(bytes.toString()) : "";
    else if (path !== "/dev/null") {
      // just-bash would make the folder.
      if (!(await this.exists(posix.dirname(path)))) throw new Error(`ENOENT: no such directory, open '${path}'`);
      this.#refuseRecoded(path, bytes);
      return false;
    }
    return true;
  }

  #refuseRecoded(path: string, bytes: Buffer): void {
    const [, source] =
      [...this.recoded].find(
        ([bit]) =>
          bytes.includes(bit) &&
          isUtf8(bytes) &&
          ![this.#layout.command, ...this.#sound].some((text) => text.includes(bit)),
      ) ?? [];
    if (!source) return;
    const reason = `${path} was not written, because bytes of ${source} that are not UTF-8 would have changed; use sed, awk or python3`;
    this.#layout.refuse(reason);
    throw new Error(reason);
  }
}
