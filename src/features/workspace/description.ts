import type { Config } from "../../config/schema.ts";
import { findProgram } from "../../lib/programs.ts";
import type { ShellMode } from "./running/backend.ts";

/** In seconds. */
export const LONGEST_TIMEOUT = 1800;

const WELL_KNOWN = "git node npm python3 pip uv make gcc go cargo java curl jq rg sqlite3 ffmpeg pandoc gh".split(" ");

/** What is really there, so that an agent does not find out by failing. */
export function describeShell(mode: ShellMode, { limits, sandbox }: Config): string {
  const times = `timeout: seconds, ${limits.commandSeconds} by default, up to ${LONGEST_TIMEOUT}. background: for servers and long work; has ${limits.jobMinutes} minutes, and wakes you when it ends.`;
  return `Run a command. Each starts afresh in the workspace. ${describePlace(mode, sandbox)} ${times}`;
}

function describePlace(mode: ShellMode, { domains }: Config["sandbox"]): string {
  if (mode === "virtual") {
    return "An emulated shell with text tools, unzip, sqlite3, python3 and node (standard library only), and no network or git.";
  }
  const programs = `It has ${WELL_KNOWN.filter((name) => findProgram(name)).join(", ")} and the usual tools.`;
  if (mode === "host") return `It runs on the bot's machine, with its network. ${programs}`;
  const allowed = domains.length > 0 ? ` It may reach ${domains.join(", ")}.` : "";
  return `A sandbox; only the workspace and /tmp can be written, and both last. ${programs}${allowed} The owner is asked about each new host, or about those in hosts. After untrusted text, only network: true gets the network and the owner's variables.`;
}
