import { createInterface } from "node:readline";
import { buildApp } from "../app.ts";
import { closeBase, openBase } from "../base.ts";
import { loadConfig } from "../config/load.ts";
import { untilAborted } from "../lib/async.ts";
import { type Listening, readAddress } from "../surfaces/web/address.ts";
import { serveConsole } from "../surfaces/web/server.ts";
import { WebSurface, WebTransport } from "../surfaces/web/surface.ts";
import { logStrayErrors, shutDown, stopRequested } from "./lifetime.ts";
import { localOwner } from "./local-owner.ts";

export async function webConsole({ scripted = false, ...options }: Listening & { scripted?: boolean }): Promise<void> {
  const stop = stopRequested();
  const address = readAddress(options);
  const config = await loadConfig(process.cwd());
  const base = await openBase(config, { role: "console", logTo: process.stderr, logLevel: "warn" });
  logStrayErrors(base.log);
  const app = await buildApp(base, new WebSurface(base.backend.store));
  const transport = new WebTransport(base);
  const checks = async () => Array.fromAsync((await import("./doctor/doctor.ts")).runChecks(config.projectDir));
  const server = await serveConsole(
    { ...app, owner: () => localOwner(base), ids: transport.ids, checks, scripted },
    address,
  );
  try {
    await app.service.lead(transport);
    await app.service.work();
    const printLink = (): void =>
      console.log(`Sign in with this link. It works once, for 15 minutes:\n${server.link()}`);
    printLink();
    if (process.stdin.isTTY) {
      console.log("Enter prints a new link, and Ctrl-C ends the console.");
      createInterface({ input: process.stdin }).on("line", printLink);
    }
    await untilAborted(stop, base.backend.deposed);
  } finally {
    server.close();
    await shutDown(base.log, () => app.service.close().then(() => closeBase(base)));
  }
}
