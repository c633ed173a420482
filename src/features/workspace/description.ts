import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Config } from "../../config/schema.ts";
import { minimalEnv } from "../../lib/programs.ts";
import type { ShellMode } from "./shell.ts";

/** In seconds. */
export const LONGEST_TIMEOUT = 1800;

const WELL_KNOWN = "git node npm python3 pip uv make gcc go cargo java curl jq rg sqlite3 ffmpeg pandoc gh".split(" ");

/** What is really there, so that an agent does not find out by failing. */
export function describeShell(mode: ShellMode, { limits, sandbox }: Config): string {
  const times = `timeout: seconds, ${limits.commandSeconds} by default, up to ${LONGEST_TIMEOUT}. background: returns at once, has ${limits.jobMinutes} minutes, and wakes you when it ends.`;
  return `Run a command. Each starts afresh in the workspace, where files persist. ${describePlace(mode, sandbox)} ${times}`;
}

function describePlace(mode: ShellMode, { domains }: Config["sandbox"]): string {
  if (mode === "virtual") {
    return "An emulated shell with text tools, unzip, sqlite3, python3 and node (standard library only), and no network or git.";
  }
  const folders = minimalEnv().PATH.split(delimiter);
  const found = WELL_KNOWN.filter((name) => folders.some((folder) => existsSync(join(folder, name))));
  const programs = `It has ${found.join(", ")} and the usual text tools.`;
  if (mode === "host") return `It runs on the bot's machine, with its network. ${programs}`;
  const network = domains.length > 0 ? `The network reaches only ${domains.join(", ")}.` : "There is no network.";
  return `A sandbox. ${programs} ${network} After web text, only a command with network: true gets the network and the owner's variables, so clone and install first.`;
}
