import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { MINUTE } from "../../../lib/time.ts";

/** It connects to each port that it is asked for, and hands the socket over. A server may listen on either address. */
const CONNECT = `const lookup = (_, __, done) => done(null, [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }]);
process.on("message", ({ id, port }) => {
  const socket = require("net").connect({ host: "localhost", port, lookup }, () => process.send(id, socket));
  socket.on("error", () => process.send(id));
})`;

/** Opens connections inside the sandbox's network, through a process that is there for as long as it is used. */
export class Relay {
  readonly #start: (script: string) => ChildProcess;
  readonly #waiting = new Map<number, (socket?: Socket) => void>();
  #child: ChildProcess | undefined;
  #idle: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(start: (script: string) => ChildProcess) {
    this.#start = start;
  }

  connect(port: number): Promise<Socket | undefined> {
    this.#child ??= this.#start(CONNECT)
      .on("message", (id: number, socket?: Socket) => this.#waiting.get(id)?.(socket))
      .once("error", () => this.close())
      .once("exit", () => this.close());
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.close(), MINUTE).unref();
    const [id, { promise, resolve }] = [++this.#lastId, Promise.withResolvers<Socket | undefined>()];
    this.#waiting.set(id, resolve);
    this.#child.send({ id, port }, () => {});
    return promise.finally(() => this.#waiting.delete(id));
  }

  close(): void {
    this.#child?.removeAllListeners("exit").kill();
    this.#child = undefined;
    for (const resolve of this.#waiting.values()) resolve();
  }
}
