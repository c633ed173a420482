import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ShellMode } from "../src/features/workspace/running/backend.ts";
import { openShell } from "../src/features/workspace/shell.ts";
import { Versions } from "../src/lib/versions/versions.ts";

const FILES = 20_000;
const SAMPLES = 9;

/** What keeping versions adds to a command that changes one file, in a large workspace. */
export async function versions() {
  return { "virtual shell": await measure("virtual"), "real shell": await measure("sandbox") };
}

async function measure(mode: ShellMode) {
  using top = mkdtempDisposableSync(join(tmpdir(), "roundtable-bench-"));
  const workDir = join(top.path, "work");
  for (let file = 0; file < FILES; file++) {
    mkdirSync(join(workDir, `${file % 500}`), { recursive: true });
    writeFileSync(join(workDir, `${file % 500}/${file}.js`), `export default ${file};\n`.repeat(50));
  }
  const versions = new Versions(join(top.path, "versions"), workDir);
  const places = { workDir, tmpDir: join(top.path, "tmp"), projectDir: top.path, hidden: [], readable: [] };
  const shell = openShell({ mode, ...places, versions, redact: String, seconds: 60, env: {}, timeZone: "UTC" });
  const time = async (author?: { log: string; approved: boolean }) => {
    const began = performance.now();
    await shell.run({ text: "echo more >> notes.txt", author }, new AbortController().signal);
    const ms = performance.now() - began;
    // As while the model answers.
    await sleep(300);
    return Math.round(ms);
  };
  const median = async (author?) => {
    const times = [];
    for (let sample = 0; sample < SAMPLES; sample++) times.push(await time(author));
    return times.sort((a, b) => a - b)[Math.floor(SAMPLES / 2)];
  };
  const author = { log: "bench", approved: false };
  const figures = { "ms without": await median(), "the very first": await time(author), with: await median(author) };
  await Promise.all([shell.close(), versions.close()]);
  return figures;
}
