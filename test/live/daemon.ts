import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

export interface Daemon extends AsyncDisposable {
  /** All that it has printed. */
  log(): string;
}

/** Starts a server, and waits until `readyUrl` answers. */
export async function startDaemon(path: string, args: string[], readyUrl: string, env = {}): Promise<Daemon> {
  const child = spawn(path, args, { env: { PATH: process.env.PATH, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      log += text;
    });
  }
  while (!(await fetch(readyUrl).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${path} ended before it was ready:\n${log}`);
    await sleep(100);
  }
  return {
    log: () => log,
    async [Symbol.asyncDispose]() {
      child.kill();
      await exited;
    },
  };
}
