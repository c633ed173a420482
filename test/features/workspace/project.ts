import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { openShell } from "../../../src/features/workspace/shell.ts";

export const hasBubblewrap = spawnSync("bwrap", ["--version"]).status === 0;
export const NO_BUBBLEWRAP = "bubblewrap is not installed";

/** The default layout. It is outside /tmp, which the sandbox hides whatever it is told. */
export function createProject(onFinished = onTestFinished) {
  const dir = realpathSync(mkdtempSync("/var/tmp/roundtable [test] "));
  onFinished(() => rmSync(dir, { recursive: true, force: true }));
  const put = (path, content) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  };
  put(".env", "TOKEN=private-token");
  put("data/pi/auth.json", "private-login");
  const workDir = join(dir, "data/work");
  mkdirSync(workDir);
  const hidden = [join(dir, ".env"), join(dir, "data/pi"), join(dir, "data")];
  const places = { workDir, tmpDir: join(dir, "data/shell/tmp"), projectDir: dir, hidden, readable: [] };
  const options = { ...places, seconds: 60, env: {}, timeZone: "UTC", redact: (text) => text };
  return { dir, workDir, put, options };
}

export async function startShell(mode, { hosts = [], ...overrides } = {}, project = createProject()) {
  const shell = openShell({ ...project.options, mode, ...overrides });
  onTestFinished(() => shell.close());
  const result = (command, signal = new AbortController().signal) =>
    shell.run({ text: command, agent: "scout", hosts }, signal).then(({ text, failed }) => ({ text, failed }));
  return { ...project, shell, result, run: async (command, signal?) => (await result(command, signal)).text };
}
