// The only place that starts git outside the sandbox.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { Readable } from "node:stream";
import { deadline } from "../async.ts";
import { Problem } from "../problem.ts";
import { minimalEnv } from "../programs.ts";
import { proxyVariables, readProxies } from "../proxy/settings.ts";
import { MINUTE } from "../time.ts";

export interface GitOptions {
  /** They go through the environment, so they may hold a secret. */
  settings?: Record<string, string>;
  env?: Record<string, string>;
  input?: string | Readable;
  signal?: AbortSignal;
  minutes?: number;
  /** Git is ended once it has written more than this. */
  maxBytes?: number;
}

export interface GitResult {
  code: number;
  output: Buffer;
  /** The end of what it wrote to its standard error. */
  complaint: string;
  isCut: boolean;
}

const SETTINGS = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "core.attributesFile": "/dev/null",
  "core.quotePath": "false",
  "core.fsync": "all",
  "credential.helper": "",
  // Checkouts borrow objects, and a backup copies them while work goes on. So none is ever moved or pruned.
  "gc.auto": "0",
  "maintenance.auto": "false",
  "http.proxyAuthMethod": "basic",
  // These also end a transfer whose bot was killed.
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "120",
};
const INHERITED = /^(SSH_AUTH_SOCK|GIT_SSH_COMMAND|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/;
const INSTALL = "Install git 2.38 or newer, and put it on the bot's PATH.";
const LONGEST_COMPLAINT = 20_000;

/** Gives a result whatever the exit code. Throws if git is missing, is stopped or runs out of time. */
export async function runGit(args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { input = "", signal, minutes = 5, maxBytes = Infinity } = options;
  signal?.throwIfAborted();
  // In a session of its own, neither it nor ssh has a terminal to ask at.
  const child = spawn("git", args, { cwd: "/", env: environment(options), detached: true });
  await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== "ENOENT") throw cause;
    throw new Problem("git is not installed.", INSTALL, { cause });
  });
  const end = (): void => {
    try {
      process.kill(-Number(child.pid), "SIGTERM");
    } catch {
      // It has ended by itself.
    }
  };
  const chunks: Buffer[] = [];
  let size = 0;
  let complaint = "";
  child.stdout.on("data", (chunk: Buffer) => {
    if (size <= maxBytes) chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) end();
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-LONGEST_COMPLAINT);
  });
  // A git that fails at once does not read it.
  (typeof input === "string" ? Readable.from([input]) : input).on("error", end).pipe(child.stdin.on("error", () => {}));

  using limit = deadline(minutes * MINUTE);
  try {
    const [code] = await once(child, "close", { signal: AbortSignal.any([limit.signal, ...(signal ? [signal] : [])]) });
    const isCut = size > maxBytes;
    return {
      code: isCut ? 0 : (code ?? 128),
      output: Buffer.concat(chunks, Math.min(size, maxBytes)),
      complaint,
      isCut,
    };
  } catch (cause) {
    end();
    signal?.throwIfAborted();
    throw new Problem(`git ${args[0]} ran out of time.`, "Check the network and the disk, and try again.", { cause });
  }
}

/** Merging with no work tree came with 2.38. */
export async function assertRecentGit(): Promise<void> {
  const [version = "", major, minor] = /(\d+)\.(\d+)/.exec((await runGit(["version"])).output.toString()) ?? [];
  if (Number(major) * 1000 + Number(minor) >= 2038) return;
  throw new Problem(`git ${version} is too old.`, INSTALL);
}

function environment({ settings, env }: GitOptions): NodeJS.ProcessEnv {
  const proxies = readProxies(process.env);
  const all = Object.entries({ ...SETTINGS, ...settings });
  return {
    ...minimalEnv(),
    HOME: homedir(),
    GIT_SSH_COMMAND: "ssh -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30",
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ...(proxies && proxyVariables(proxies)),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
    GIT_CONFIG_COUNT: String(all.length),
    ...Object.fromEntries(all.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key])),
    ...Object.fromEntries(all.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value])),
    ...env,
  };
}
