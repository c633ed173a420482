import type { Config } from "../../config/schema.ts";
import { findProgram } from "../../lib/programs.ts";
import type { ShellMode } from "./running/backend.ts";

/** In seconds. */
export const LONGEST_TIMEOUT = 1800;

const WELL_KNOWN = "git node python3 uv gcc go cargo java curl jq sqlite3 ffmpeg pandoc gh".split(" ");

/** What is really there, so that an agent does not find out by failing. */
export function describeShell(mode: ShellMode, { limits, sandbox }: Config): string {
  const times = `timeout: seconds, ${limits.commandSeconds} by default. background: for servers and long work; wakes you at its end.`;
  return `Run a command, afresh in the workspace. ${describePlace(mode, sandbox)} ${times}`;
}

/** A result says when a command needs `network` or `hosts`, so they are not explained here. */
function describePlace(mode: ShellMode, { domains }: Config["sandbox"]): string {
  if (mode === "virtual") {
    return "An emulated shell with text tools, jq, sqlite3, unzip, python3 and node (standard library only), and no network or git.";
  }
  const programs = WELL_KNOWN.filter((name) => findProgram(name)).join(", ");
  if (mode === "host") return `It runs on the bot's machine, with its network. It has ${programs}.`;
  const allowed = domains.length > 0 ? `It may reach ${domains.join(", ")}. ` : "";
  return `A sandbox with ${programs}. ${allowed}A new host raises a card.`;
}
