import * as fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

const HEARTBEAT_MS = 5000;
const LAPSED_MS = 30_000;
/** Starts the name of a file that says that other work overlapped the mark of that name. */
const OVERLAPPED = "+";

/** A real command that another process is running, or that a crash cut off. */
export interface Mark {
  name: string;
  log: string;
  isAlive: boolean;
}

/** A file for each real command that is running, by which processes that share a workspace know of each other. */
export class Marks {
  readonly #folder: string;
  readonly #machine = machineName();
  readonly #heartbeats = new Map<string, NodeJS.Timeout>();

  constructor(dir: string) {
    this.#folder = join(dir, "open");
  }

  /** Marks first and looks second, so that of two commands that start together at least one sees the other. */
  add(log: string, id: string): string {
    const name = `${log}.${id}`;
    const path = join(this.#folder, name);
    fs.writeFileSync(path, `${process.pid} ${this.#machine}`);
    const beat = (): void => fs.utimes(path, new Date(), new Date(), () => {});
    this.#heartbeats.set(name, setInterval(beat, HEARTBEAT_MS).unref());
    if (this.warnOthers()) this.#flag(name);
    return name;
  }

  remove(name: string): void {
    clearInterval(this.#heartbeats.get(name));
    this.#heartbeats.delete(name);
    for (const each of [name, OVERLAPPED + name]) fs.rmSync(join(this.#folder, each), { force: true });
  }

  /** Tells other processes' commands that they are not alone. Gives whether there are any. */
  warnOthers(): boolean {
    const alive = this.others().filter(({ isAlive }) => isAlive);
    for (const { name } of alive) this.#flag(name);
    return alive.length > 0;
  }

  /** A mark is gone if its process paused for so long that another took it for dead. */
  wasAlone(name: string): boolean {
    return fs.existsSync(join(this.#folder, name)) && !fs.existsSync(join(this.#folder, OVERLAPPED + name));
  }

  others(): Mark[] {
    return fs
      .readdirSync(this.#folder)
      .filter((name) => !name.startsWith(OVERLAPPED) && !this.#heartbeats.has(name))
      .map((name) => ({ name, log: name.split(".")[0] ?? "", isAlive: this.#isAlive(join(this.#folder, name)) }));
  }

  #flag(name: string): void {
    fs.writeFileSync(join(this.#folder, OVERLAPPED + name), "");
    // The command may have ended meanwhile.
    if (!fs.existsSync(join(this.#folder, name))) this.remove(name);
  }

  #isAlive(path: string): boolean {
    try {
      if (Date.now() - fs.statSync(path).mtimeMs > LAPSED_MS) return false;
      const [pid, machine] = fs.readFileSync(path, "utf8").split(" ");
      return machine !== this.#machine || process.kill(Number(pid), 0);
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === "EPERM";
    }
  }
}

/** The same for processes that can see each other's ids, which containers on one host cannot. */
function machineName(): string {
  const namespace = fs.statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino;
  return `${encodeURIComponent(hostname())}/${namespace}`;
}
