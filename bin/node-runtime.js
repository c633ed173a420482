// Finds or installs a Node that is new enough. Every start loads this file, so it must stay light and run on Node 20.
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const MAJOR = 24;
const MINOR = 15;
const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Whether a version such as "v24.16.0" can run Roundtable. */
export function isSupported(version) {
  const [major, minor] = version.slice(1).split(".").map(Number);
  return major > MAJOR || (major === MAJOR && minor >= MINOR);
}

/** Runs this process's command line again on the Node in .runtime/node, which is installed first if need be. */
export async function rerunOnSupportedNode() {
  const { spawnSync } = await import("node:child_process");
  const prefix = fileURLToPath(new URL("../.runtime/node", import.meta.url));
  const node = join(prefix, "bin", "node");
  const installed = spawnSync(node, ["--version"], { encoding: "utf8" });
  if (installed.status !== 0 || !isSupported(installed.stdout)) await installNode(prefix);

  const PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
  await handOver(node, process.argv.slice(1), { ...process.env, PATH });
}

/** Lets another program stand in for this process: it gets our signals, and we end the way it ends. */
export async function handOver(program, args, env = process.env) {
  const { spawn } = await import("node:child_process");
  // Before the child exists, or a signal in between would end this process and orphan it.
  const forward = (signal) => child.kill(signal);
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);
  const child = spawn(program, args, { stdio: "inherit", env });
  child.on("exit", (code, fatalSignal) => {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, forward);
    process.exitCode = code ?? 1;
    if (fatalSignal) process.kill(process.pid, fatalSignal);
  });
}

async function installNode(prefix) {
  const { spawnSync } = await import("node:child_process");
  const need = `Roundtable needs Node ${MAJOR}.${MINOR} or newer and this is ${process.version}`;
  if (spawnSync("micromamba", ["--version"]).error) {
    fail(`${need}: install Node ${MAJOR} (https://nodejs.org), or install micromamba and run this again.`);
  }

  console.error(`${need}. Installing Node ${MAJOR} from conda-forge into ${prefix}.`);
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    ...channel,
    `nodejs>=${MAJOR}.${MINOR},<${MAJOR + 1}`,
  ];
  // Standard input and output belong to the command that is about to run.
  const { status } = spawnSync("micromamba", args, { stdio: ["ignore", process.stderr, process.stderr] });
  if (status !== 0) fail(`micromamba failed. Fix its error above, or install Node ${MAJOR} (https://nodejs.org).`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
