import { once } from "node:events";
import { Agent, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import { explain } from "../problem.ts";
import { REFUSED } from "./protocol.ts";

/** Connects to a URL's server, or throws why not. */
export type Dial = (url: URL) => Promise<Duplex>;

/** The proxy through which all of a tab's traffic goes. It reaches only what `dial` does. */
export class Gate {
  dial: Dial;
  readonly port: Promise<number>;
  readonly #proxy = new Server({ prepareRequestFunction: (request) => this.#route(request) });

  constructor(dial: Dial) {
    this.dial = dial;
    const server = this.#proxy.server.listen(0, "127.0.0.1").unref();
    this.port = once(server, "listening").then(() => (server.address() as AddressInfo).port);
  }

  close(): void {
    void this.#proxy.close(true).catch(() => {});
  }

  async #route({ request, hostname, port, isHttp }: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const socket = await this.dial(new URL(`${isHttp ? "http" : "https"}://${hostname}:${port}`)).catch(
      (error: unknown) => {
        throw new RequestError(`${hostname} was not reached: ${explain(error)}`, 502, { [REFUSED]: "1" });
      },
    );
    socket.on("error", () => isHttp || request.socket.destroy());
    if (request.socket.destroyed) socket.destroy();
    if (isHttp) return { httpAgent: Object.assign(new Agent(), { createConnection: () => socket }) };
    const tunnel = createServer().removeAllListeners("connection");
    request.socket.once("close", () => socket.destroy());
    return { customConnectServer: tunnel.on("connection", (client) => client.pipe(socket).pipe(client)) };
  }
}
