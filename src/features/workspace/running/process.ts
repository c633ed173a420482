import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../../lib/problem.ts";
import type { Output } from "./output.ts";

const GRACE_MS = 500;

/**
 * Runs its arguments beside a watchdog that waits on descriptor 3, the lifeline. When the bot lets go of the other
 * end, on purpose or by being killed, the watchdog ends the whole session. `pkill` reaches the programs that lead a
 * group of their own, as `timeout` does; `kill 0` covers the rest on a machine without it.
 */
const SUPERVISOR = `
{ read -r _ <&3; pkill -KILL -s $$; kill -KILL 0; } >/dev/null 2>&1 &
exec "$@" 2>&1 3<&-
`;

export interface Program {
  argv: readonly string[];
  /** Its standard input. */
  input?: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Resolves with the exit code. Whatever the program left running in the background ends with it. */
export async function runProgram(
  { argv, input, cwd, env }: Program,
  output: Pick<Output, "add">,
  signal: AbortSignal,
): Promise<number> {
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [input ? "pipe" : "ignore", "pipe", "ignore", "pipe"],
  });
  await once(child, "spawn").catch((cause: Error) => {
    const fix = `Check that ${cwd} exists. Real programs need Linux, macOS or WSL; shell: "virtual" works anywhere.`;
    throw new Problem(`The shell could not start: ${cause.message}.`, fix, { cause });
  });
  // A program that fails at once does not read it.
  child.stdin?.on("error", () => {}).end(input);
  child.stdout?.setEncoding("utf8").on("data", (text: string) => output.add(text));
  const closed = once(child, "close");

  try {
    const [code, killedBy] = (await once(child, "exit", { signal })) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[killedBy];
  } catch (error) {
    if (signal.aborted) return 1;
    throw error;
  } finally {
    await endSession(child, closed);
  }
}

async function endSession(child: ChildProcess, closed: Promise<unknown>): Promise<void> {
  child.stdio[3]?.destroy();
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
  // A command may have killed the watchdog, or left the session with the output pipe still open.
  child.kill("SIGKILL");
  child.stdout?.destroy();
}

/** The value of TZ. Programs take a zone that the machine has no rules for as UTC, so such a one goes as its offset now. */
export function zoneVariable(timeZone: string): string {
  if (existsSync(`/usr/share/zoneinfo/${timeZone}`)) return timeZone;
  const now = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format();
  const [, sign = "+", hours = "00", minutes = "00"] = /GMT([+-])(\d\d):(\d\d)/.exec(now) ?? [];
  // POSIX counts towards the west.
  return `<${sign}${hours}${minutes}>${sign === "+" ? "-" : "+"}${hours}:${minutes}`;
}
