// Needs bash, the GNU text tools, awk, jq, sqlite3, python3 and the system's time zones.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Output } from "../../../../src/features/workspace/running/output.ts";
import { VirtualBackend } from "../../../../src/features/workspace/virtual/virtual.ts";

const ZONE = "Europe/Berlin";
const FILES = {
  "trees.txt": "oak\nelm\nash\noak\nlarch\n",
  "felled.txt": "oak\nash\n",
  "crop.csv": "field,crop,tons\neast,rye,12\nwest,oats,7\neast,barley,30\n",
  "prose.txt": "the café in été\nThen a naïve theory\nétés are long\n",
  "plots.json": '{"plots":[{"id":1,"name":"pré","size":2.5},{"id":2,"name":"lea","size":4}]}',
  "dos.txt": "one\r\ntwo\r\n",
  "latin.txt": Buffer.from("Zo\xeb;Bern\nRen\xe9;K\xf6ln\n", "latin1"),
  "marked.txt": "\ufeffZoë;Bern\n",
  "raw.bin": Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
  empty: "",
  "docs/note.md": "a note\n",
  "docs/old/a.md": "an old note\n",
  "my pics/note.md": "another note\n",
};

const commands = readFileSync(join(import.meta.dirname, "commands.txt"), "utf8")
  .split("\n")
  .filter((line) => line && !line.startsWith("#"))
  .map((line) => line.replaceAll("⏎", "\n"));

const dir = realpathSync(mkdtempSync("/tmp/roundtable-bash-"));
const [workDir, tmpDir] = [join(dir, "work"), join(dir, "tmp")];
mkdirSync(tmpDir);
const backend = new VirtualBackend({ workDir, tmpDir, timeZone: ZONE });
afterAll(async () => {
  await backend.close();
  rmSync(dir, { recursive: true });
});

function furnish() {
  rmSync(workDir, { recursive: true, force: true });
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(workDir, name)), { recursive: true });
    writeFileSync(join(workDir, name), content);
  }
}

function files() {
  const entries = readdirSync(workDir, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [relative(workDir, path), entry.isFile() ? readFileSync(path, "latin1") : null];
  });
  return Object.fromEntries(entries);
}

async function virtually(text) {
  furnish();
  const output = new Output();
  const code = await backend.run({ text }, output, AbortSignal.timeout(20_000));
  return { text: output.text((same) => same), code, files: files() };
}

function really(text) {
  furnish();
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, TZ: ZONE, LC_ALL: "C.UTF-8" };
  const run = spawnSync("bash", ["-c", 'set -o pipefail; bash -c "$0" 2>&1 < /dev/null | cat', text], {
    cwd: workDir,
    env,
    encoding: "utf8",
  });
  expect(run.stdout).not.toContain("command not found");
  return { text: run.stdout, code: run.status, files: files() };
}

/** Programs word their own errors, so of a failure that says something, only that it does is compared. */
function outcome({ text, code, files }) {
  const complains = code !== 0 && /^[\w/.-]+: .*\w|error/im.test(text);
  return complains ? { complains, files } : { text, code, files };
}

test.for(commands.filter((line) => !line.startsWith("REFUSED ")))("as in bash: %s", async (command) => {
  const got = await virtually(command);
  expect(got.text).not.toContain("bubblewrap");
  expect(outcome(got), got.text).toEqual(outcome(really(command)));
});

test.for(commands.filter((line) => line.startsWith("REFUSED ")))("%s", async (line) => {
  furnish();
  const before = files();
  const { text, code, files: after } = await virtually(line.slice("REFUSED ".length));
  expect(text).toMatch(/\w.*install bubblewrap.*roundtable doctor/s);
  expect(code).not.toBe(0);
  expect(after).toEqual(before);
});
