import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";

export interface LoopbackProxy {
  /** With the login, if it asks for one. */
  url: string;
  /** Such as "CONNECT model.test:443" or "GET page.test:80". */
  asked: Set<string>;
  /** The loopback origin behind each host that it knows. It passes nothing else on. */
  hosts: Map<string, string>;
  close(): Promise<void>;
}

/** A key and a self-signed certificate for these names, in one file. It needs the openssl command. */
export function makeCertificate(dir: string, names: string[]): string {
  const file = join(dir, "certificate.pem");
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=${names.map((name) => `DNS:${name}`)}`];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", file];
  execFileSync("openssl", ["req", "-x509", "-days", "1", ...key, ...subject, "-out", file], { stdio: "ignore" });
  return file;
}

/** A forward proxy that also plays each host's TLS end, and names gateway.test as Discord's gateway. */
export async function startProxy({ login = "", certificate = "" } = {}): Promise<LoopbackProxy> {
  const { server, origin, close } = await listenOnLoopback();
  const pem = certificate && readFileSync(certificate);
  const secure = createServer({ key: pem, cert: pem });
  const sockets: Duplex[] = [];
  const keep = (socket: Duplex) => sockets.push(socket.on("error", () => {}));
  const proxy: LoopbackProxy = {
    url: origin.replace("//", login ? `//${login}@` : "//"),
    asked: new Set(),
    hosts: new Map(),
    close() {
      for (const socket of sockets) socket.destroy();
      return close();
    },
  };
  const portBehind = (host = "") => URL.parse(proxy.hosts.get(host.replace(/:\d+$/, "")) ?? "")?.port;

  function statusFor({ method, headers }: IncomingMessage, host: string): number {
    proxy.asked.add(`${method} ${host}`);
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(decodeURIComponent(login))}`) return 407;
    return portBehind(host) ? 200 : 403;
  }

  function forward(incoming: IncomingMessage, response: ServerResponse): void {
    const { method, headers } = incoming;
    const { pathname, search } = new URL(incoming.url ?? "", "http://host");
    const to = { host: "127.0.0.1", port: portBehind(headers.host), path: pathname + search, method, headers };
    const onward = request(to, async (answer) => {
      if (!pathname.endsWith("/gateway/bot")) return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      const body = (await text(answer)).replace(/ws:\/\/[\d.:]+/, "wss://gateway.test");
      return response.setHeader("content-type", "application/json").end(body);
    });
    incoming.pipe(onward.on("error", () => response.destroy()));
  }

  function splice(socket: Duplex, host?: string, head = ""): void {
    const far = connect(Number(portBehind(host)), "127.0.0.1");
    keep(far);
    far.write(head);
    socket.pipe(far).pipe(socket);
  }

  server.on("request", (incoming, response) => {
    const status = statusFor(incoming, incoming.headers.host);
    if (status === 200) forward(incoming, response);
    else response.writeHead(status).end();
  });
  server.on("connect", (incoming, socket) => {
    keep(socket);
    const status = statusFor(incoming, incoming.url);
    socket.write(`HTTP/1.1 ${status} Tunnel\r\n\r\n`);
    if (status !== 200) socket.end();
    else if (incoming.url.endsWith(":443")) secure.emit("connection", socket);
    else splice(socket, incoming.url);
  });
  secure.on("request", forward);
  secure.on("upgrade", ({ url, headers }, socket) => {
    keep(socket);
    const lines = Object.entries(headers).map((header) => `${header.join(": ")}\r\n`);
    splice(socket, headers.host, `GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
  });
  return proxy;
}
