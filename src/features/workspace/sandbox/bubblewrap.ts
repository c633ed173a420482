// Each command gets a sandbox of its own, which starts empty and is given what it may read. All of them join one network
// namespace, so that one reaches a server that another has started. It has a loopback and nothing else.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, lstatSync, openSync, readlinkSync, realpathSync, statSync } from "node:fs";
import type { Server } from "node:net";
import { join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { isWithin } from "../../../lib/paths.ts";
import { findProgram, minimalEnv } from "../../../lib/programs.ts";
import type { ShellOptions } from "../running/backend.ts";
import type { Confined, Confinement } from "./confinement.ts";
import { offLimits, privateFiles, SYSTEM } from "./readable.ts";
import { Relay } from "./relay.ts";

const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --cap-drop ALL";
const LIFETIME = "--die-with-parent --new-session";
/** Node gives a child sockets. /dev/stdout cannot be opened on one, and with one as its input bash would run ~/.bashrc. */
const THROUGH_A_PIPE = ["--norc", "-o", "pipefail", "-c", '"$@" 4<&0 </dev/null 2>&1 | cat', "bash"];
/** It hands the listening socket to the bot and ends. */
const LISTEN = `const server = require("net").createServer().listen(0, "127.0.0.1", () => process.send("", server, () => process.exit()))`;

export async function bubblewrap(options: ShellOptions): Promise<Confinement> {
  const bwrap = need("bwrap", minimalEnv().PATH);
  const [nsenter, bash] = [need("nsenter"), need("bash")];
  const namespaces = await newNetwork(bwrap);
  const [user, net] = namespaces.map((fd) => `/proc/${process.pid}/fd/${fd}`);
  const enter = [`--user=${user}`, `--net=${net}`, "--preserve-credentials"];
  const inside = (script: string): ChildProcess =>
    spawn(nsenter, [...enter, process.execPath, "-e", script], {
      env: {},
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
  const relay = new Relay(inside);

  return {
    tmp: "/tmp",
    connect: (port) => relay.connect(port),
    async listen() {
      const child = inside(LISTEN);
      const [, server] = await Promise.race([once(child, "message"), once(child, "close")]);
      if (!server) throw new Error("its network could not be opened");
      return server as Server;
    },
    program(confined) {
      // Nothing outside the sandbox gets the command's variables: they may hold secrets, or name code in the workspace.
      const variables = Object.entries(confined.env).flatMap(([name, value]) => ["--setenv", name, value]);
      const args = [...`${ISOLATION} ${LIFETIME}`.split(" "), ...mounts(options, confined), ...variables];
      return {
        argv: [bash, ...THROUGH_A_PIPE, nsenter, ...enter, bwrap, "--args", "4", bash, "-c", confined.script],
        input: `${args.join("\0")}\0`,
        cwd: "/",
        env: { PATH: "/usr/bin:/bin" },
      };
    },
    close() {
      relay.close();
      for (const fd of namespaces.splice(0)) closeSync(fd);
    },
  };
}

function need(name: string, path = `/usr/bin:/bin:${minimalEnv().PATH}`): string {
  const found = findProgram(name, path);
  if (!found) throw new Error(`${name === "bwrap" ? "bubblewrap" : name} is not installed`);
  return found;
}

/** The open descriptors keep the namespaces alive, so no process has to stay in them. */
async function newNetwork(bwrap: string): Promise<number[]> {
  const args = [
    "--unshare-user",
    "--unshare-net",
    "--dev-bind",
    "/",
    "/",
    "/bin/sh",
    "-c",
    "echo $$; read -r _; exit 0",
  ];
  const holder = spawn(bwrap, args, { env: {}, cwd: "/" });
  const complaint = text(holder.stderr);
  try {
    const failed = once(holder, "exit").then(() => undefined);
    const [pid] = (await Promise.race([once(holder.stdout, "data"), failed])) ?? [];
    if (!pid) throw new Error((await complaint).trim() || "bubblewrap ended without a word");
    return ["user", "net"].map((name) => openSync(`/proc/${Number(pid)}/ns/${name}`, "r"));
  } finally {
    holder.stdin.destroy();
  }
}

function isLink(path: string): boolean {
  return lstatSync(path).isSymbolicLink();
}

function mounts(options: ShellOptions, { readable, readOnly }: Confined): string[] {
  const { workDir, tmpDir } = options;
  const system = SYSTEM.filter((path) => existsSync(path));
  const closed = [...offLimits(options), ...privateFiles()].filter((path) => existsSync(path));
  // A folder that is named through a link is shown under that name, and so is all that it holds.
  const shown = [...system.filter((path) => !isLink(path)), ...readable.filter((path) => existsSync(path))];
  const covered = shown.flatMap((folder) => {
    const real = realpathSync(folder);
    return closed.filter((path) => isWithin(real, path)).map((path) => join(folder, relative(real, path)));
  });
  const { folders = [], files = [] } = Object.groupBy(covered, (path) =>
    statSync(path).isDirectory() ? "folders" : "files",
  );
  // A mount point is never made below the top of /tmp, where an earlier command could have left a link.
  const inTmp = [workDir, ...readable].flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path)?.[0] ?? []);
  const empty = [...new Set([...folders, ...inTmp])];
  const steps = [
    ["--bind", tmpDir, "/tmp"],
    ...system.map((path) => (isLink(path) ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path])),
    ...readable.map((path) => ["--ro-bind-try", path, path]),
    ...empty.map((path) => ["--tmpfs", path]),
    ...files.map((path) => ["--ro-bind", "/dev/null", path]),
    [readOnly ? "--ro-bind" : "--bind", workDir, workDir],
  ];
  // Outer paths first, so that the innermost rule holds.
  steps.sort((a, b) => (a.at(-1)?.length ?? 0) - (b.at(-1)?.length ?? 0));
  // What is written there would be gone with the command, so the write must fail.
  const sealed = [...empty, "/"].flatMap((path) => ["--remount-ro", path]);
  return ["--proc", "/proc", "--dev", "/dev", ...steps.flat(), ...sealed];
}
