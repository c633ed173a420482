import { existsSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { lazy } from "../../../lib/async.ts";
import { writeWhole } from "../../../lib/files/write-whole.ts";
import { partsOf } from "../../../lib/hosts.ts";
import { explain, Problem } from "../../../lib/problem.ts";
import { minimalEnv } from "../../../lib/programs.ts";
import type { ShellBackend, ShellOptions } from "../running/backend.ts";
import { runProgram, zoneVariable } from "../running/process.ts";
import { howToGetASandbox } from "./advice.ts";
import type { Confinement } from "./confinement.ts";
import type { Pass } from "./proxy.ts";
import { findPrograms } from "./readable.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/**
 * The first thing to run inside. Its mark tells a command that failed from a sandbox that never started. It closes the
 * descriptors that the bot itself inherited.
 */
const ENTRY = `printf '\\0'
for fd in /dev/fd/*; do fd=\${fd##*/}; [[ $fd = [012*] ]] || eval "exec $fd>&-"; done
cd "$RT_CWD" || exit
export -n RT_CWD RT_COMMAND
exec "$BASH" -c "$RT_COMMAND" bash`;

/** What programs do unasked on the network would raise cards for hosts that nobody wants. */
const QUIET = {
  DO_NOT_TRACK: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  npm_config_update_notifier: "false",
  npm_config_audit: "false",
};

export async function sandboxBackend(options: ShellOptions): Promise<ShellBackend> {
  const { workDir, tmpDir, env, redact } = options;
  const confinement = await confine(options).catch((cause: unknown) => {
    throw notStarted(explain(cause));
  });
  const programs = findPrograms(options);
  const passes = new Map<string, Pass>();
  const proxy = lazy(async () => {
    const [listener, { serveProxy }] = await Promise.all([confinement.listen(), import("./proxy.ts")]);
    const disconnect = serveProxy(listener.unref(), passes);
    return { port: (listener.address() as AddressInfo).port, listener, disconnect };
  });
  const cache = join(confinement.tmp, ".cache");
  const HOME = options.isCheckout ? confinement.tmp : workDir;
  const places = { HOME, TMPDIR: confinement.tmp, XDG_CACHE_HOME: cache, npm_config_cache: `${cache}/npm` };

  return {
    async run({ text, cwd = workDir, agent, hosts, offline, readOnly, readable = [] }, output, signal, refused) {
      const password = crypto.randomUUID();
      const port = hosts && (await proxy()).port;
      const gitSettings = agent && (await gitSettingsOf(agent, join(tmpDir, "../git")));
      const confined = {
        script: ENTRY,
        readOnly,
        readable: [...programs.readable, ...options.readable, ...readable, ...(gitSettings ? [gitSettings] : [])],
        env: {
          ...{ ...minimalEnv(), ...programs.env, ...QUIET, ...places, TZ: zoneVariable(options.timeZone) },
          ...(gitSettings && { GIT_CONFIG_SYSTEM: gitSettings }),
          ...(!offline && env),
          ...(hosts && proxyVariables(`http://sandbox:${password}@127.0.0.1:${port}`, hosts)),
          ...{ RT_CWD: cwd, RT_COMMAND: text },
        },
      };
      let hasStarted = false;
      let complaint = "";
      const add = (chunk: string): void => {
        const from = hasStarted ? 0 : chunk.indexOf("\0") + 1;
        hasStarted ||= from > 0;
        if (hasStarted) output.add(chunk.slice(from));
        else complaint += chunk;
      };
      passes.set(password, { hosts: hosts ?? [], refused });
      const exitCode = await runProgram(confinement.program(confined, port), { add }, signal).finally(() =>
        passes.delete(password),
      );
      if (hasStarted || signal.aborted) return exitCode;
      throw notStarted(redact(complaint).trim());
    },
    connect: confinement.connect,
    async close() {
      const open = await proxy.loaded();
      open?.listener.close();
      open?.disconnect();
      confinement.close?.();
    },
  };
}

async function confine(options: ShellOptions): Promise<Confinement> {
  if (process.platform === "linux") return (await import("./bubblewrap.ts")).bubblewrap(options);
  if (process.platform === "darwin") return (await import("./seatbelt.ts")).seatbelt(options);
  throw new Error("this system has none");
}

function notStarted(reason: string): Problem {
  return new Problem(`The sandbox could not start: ${reason.replace(/\.?$/, ".")}`, howToGetASandbox());
}

function proxyVariables(proxy: string, hosts: string[]): Record<string, string> {
  // The sandbox has a loopback of its own. A name for it that is allowed means the machine's, behind the proxy.
  const own = LOOPBACK.filter(
    (name) => !hosts.some((host) => partsOf(host).name.replace(/[[\]]/g, "") === name),
  ).join();
  const lower = { http_proxy: proxy, https_proxy: proxy, no_proxy: own };
  return { ...lower, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: own, NODE_USE_ENV_PROXY: "1" };
}

/** These rank lowest among git's settings, so `git config` overrides them. An agent's name is safe in a path. */
async function gitSettingsOf(agent: string, folder: string): Promise<string> {
  const path = join(folder, agent);
  const settings = [
    `[user]\nname = ${agent}\nemail = ${agent}@roundtable.invalid`,
    "[init]\ndefaultBranch = main",
    "[http]\nproxyAuthMethod = basic",
    "[include]\npath = /etc/gitconfig\n",
  ];
  if (!existsSync(path)) await writeWhole(path, settings.join("\n"));
  return path;
}
