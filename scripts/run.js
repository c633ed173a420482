// Every npm script starts here, on Node 20 or newer, and gets the right Node, the packages and a current build.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { handOver, isSupported, rerunOnSupportedNode } from "../bin/node-runtime.js";

// Set-up leaves standard input and output to the command: `chat` reads the one and `doctor --json` owns the other.
const SET_UP_STDIO = ["ignore", process.stderr, process.stderr];

const tasks = {
  build,
  prepare: buildIfStale,
  async roundtable(args) {
    buildIfStale();
    await handOver(process.execPath, ["bin/roundtable.js", ...args]);
  },
  async test(args) {
    run("biome", ["check", "--error-on-warnings"]);
    run(process.execPath, ["scripts/layers.ts"]);
    run("tsc", []);
    run("tsc", ["-p", "src/surfaces/web/page"]);
    build();
    await handOver("vitest", ["run", "--project", "main", ...args]);
  },
  async slow(args) {
    buildIfStale();
    await handOver("vitest", ["run", "--project", "slow", ...args]);
  },
  async live(args) {
    buildIfStale();
    await handOver("vitest", ["run", "--config", "test/live/vitest.config.ts", ...args]);
  },
  async bench(args) {
    buildIfStale();
    await handOver(process.execPath, ["bench/main.ts", ...args]);
  },
};

function installIfStale() {
  if (modifiedAt("node_modules/.package-lock.json") >= modifiedAt("package-lock.json")) return;
  // The last three flags undo what NODE_ENV=production, `npm pack --dry-run` and `npm install -g` would pass down.
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--include=dev", "--no-dry-run", "--no-global"];
  run("npm", ["ci", ...flags], SET_UP_STDIO);
}

function buildIfStale() {
  const inputs = ["package.json", "package-lock.json", ...pathsIn("src"), ...pathsIn("scripts")];
  const builtAt = modifiedAt("dist/cli.js");
  if (inputs.some((path) => modifiedAt(path) > builtAt)) build();
}

function build() {
  run(process.execPath, ["scripts/build.ts"], SET_UP_STDIO);
}

/** Folders are listed too, because only their times show that a file was deleted. */
function pathsIn(folder) {
  return [folder, ...readdirSync(folder, { recursive: true }).map((path) => join(folder, path))];
}

function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function run(program, args, stdio = "inherit") {
  const { status, error } = spawnSync(program, args, { stdio });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

if (isSupported(process.version)) {
  const [task, ...args] = process.argv.slice(2);
  installIfStale();
  await tasks[task](args);
} else {
  await rerunOnSupportedNode();
}
