import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { isSupported } from "../../bin/node-runtime.js";

const PRETEND_NODE_20 = ["--import", 'data:text/javascript,Object.defineProperty(process,"version",{value:"v20.0.0"})'];

/** A copy of the launcher, with a command whose whole body is `main`. */
function install(main, { withRuntime = false } = {}) {
  const root = mkdtempSync(join(tmpdir(), "roundtable-launcher-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  cpSync(new URL("../../bin", import.meta.url), join(root, "bin"), { recursive: true });
  mkdirSync(join(root, "dist"));
  writeFileSync(join(root, "package.json"), '{"type": "module"}');
  writeFileSync(join(root, "dist/cli.js"), `export async function main(argv) { ${main} }`);
  if (withRuntime) {
    mkdirSync(join(root, ".runtime/node/bin"), { recursive: true });
    symlinkSync(process.execPath, join(root, ".runtime/node/bin/node"));
  }
  return { root, launcher: join(root, "bin/roundtable.js") };
}

describe("the launcher", () => {
  it("accepts Node 24.15 and everything newer", () => {
    const versions = ["v20.20.2", "v24.9.0", "v24.14.9", "v24.15.0", "v25.0.0"];
    expect(versions.filter(isSupported)).toEqual(["v24.15.0", "v25.0.0"]);
  });

  it("runs the command in its own process, and writes nothing into the project", () => {
    const { root, launcher } = install("console.log(JSON.stringify([process.pid, argv.slice(2)]))");
    const { pid, stdout } = spawnSync(process.execPath, [launcher, "doctor", "a b"], { cwd: root, encoding: "utf8" });
    expect(JSON.parse(stdout)).toEqual([pid, ["doctor", "a b"]]);
    expect(readdirSync(root)).toEqual(["bin", "dist", "package.json"]);
  });

  it("says in one line what to install on an old Node without micromamba", () => {
    const { root, launcher } = install("");
    const result = spawnSync(process.execPath, [...PRETEND_NODE_20, launcher], {
      env: { PATH: root },
      encoding: "utf8",
    });
    expect(result.status).toBe(1);
    expect(result.stderr).toMatch(/^Roundtable needs Node 24\.15 .* install micromamba .*\n$/);
  });

  it.each([
    ["exit code", "process.on('SIGTERM', () => process.exit(7));", [7, null]],
    ["fatal signal", "", [null, "SIGTERM"]],
  ])("passes a signal on to the installed Node, and its %s back", async (_what, handler, ending) => {
    const main = `${handler} console.log(argv[2]); setTimeout(() => {}, 10_000);`;
    const { launcher } = install(main, { withRuntime: true });
    const child = spawn(process.execPath, [...PRETEND_NODE_20, launcher, "start"]);
    expect(String(await once(child.stdout, "data"))).toBe("start\n");
    child.kill("SIGTERM");
    expect(await once(child, "close")).toEqual(ending);
  });
});
