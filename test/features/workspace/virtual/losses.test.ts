import {
  appendFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Output } from "../../../../src/features/workspace/running/output.ts";
import { VirtualBackend } from "../../../../src/features/workspace/virtual/virtual.ts";

/** The workspace lies under the real /tmp. */
function start() {
  const dir = realpathSync(mkdtempSync("/tmp/roundtable-virtual-"));
  const [workDir, tmpDir] = [join(dir, "work"), join(dir, "tmp")];
  for (const folder of [workDir, tmpDir]) mkdirSync(folder);
  const backend = new VirtualBackend({ workDir, tmpDir, timeZone: "UTC" });
  onTestFinished(async () => {
    await backend.close();
    rmSync(dir, { recursive: true });
  });
  async function run(text, { cwd = undefined, signal = new AbortController().signal } = {}) {
    const output = new Output();
    const code = await backend.run({ text, cwd }, output, signal);
    return { code, text: output.text((same) => same) };
  }
  const at = (name) => join(workDir, name);
  const appears = (name) => vi.waitFor(() => expect(existsSync(at(name))).toBe(true), 20_000);
  return { dir, tmpDir, run, at, appears, read: (name) => readFileSync(at(name), "utf8") };
}

test("/tmp lasts between commands, and shows nothing of the real one", async () => {
  const { run, dir, tmpDir, read } = start();
  writeFileSync(join(dir, "secret"), "hidden");
  await run("mkdir d; echo one > d/a; mv d /tmp/; python3 -c \"open('/tmp/d/a', 'a').write('two')\"");
  expect(readFileSync(join(tmpDir, "d/a"), "utf8")).toBe("one\ntwo");
  expect((await run(`mv /tmp/d/a back; cat ${dir}/secret`)).text).toContain("No such file");
  await run("rm -rf /tmp/*");
  expect(read("back")).toBe("one\ntwo");
});

test("a command starts in the folder that it is given", async () => {
  const { run, at } = start();
  mkdirSync(at("a b"));
  expect((await run("pwd; python3 -c 'import os; print(os.getcwd())'", { cwd: at("a b") })).text).toBe(
    `${at("a b")}\n`.repeat(2),
  );
});

test.for(["mv", "cp"])("%s does not put two files of one name into a folder", async (name) => {
  const { run, at, read } = start();
  const { code, text } = await run(`mkdir a b all; echo 1 > a/n; echo 2 > b/n; ${name} a/n b/n all/`);
  expect([code, read("a/n"), read("b/n"), existsSync(at("all/n"))]).toEqual([1, "1\n", "2\n", false]);
  expect(text).toContain("more than one file is named 'n'");
});

test("commands that write to one database and one log at once keep all of each other's rows", async () => {
  const { run, read } = start();
  await run("sqlite3 db 'create table t (x)'");
  const meet = "while [ ! -e a -o ! -e b ]; do sleep 0.01; done";
  const work = "for i in $(seq 20); do echo $i >> log; sqlite3 db 'insert into t values (1)'; done";
  await Promise.all(["a", "b"].map((name) => run(`touch ${name}; ${meet}; ${work}`)));
  expect((await run("sqlite3 db 'select count(*) from t'")).text).toBe("40\n");
  expect(read("log").match(/\n/g)).toHaveLength(40);
});

test("Python that holds a log open keeps the lines that others add", async () => {
  const { run, at, appears, read } = start();
  const done = run(`python3 -c "import os, time
with open('log', 'a') as log:
    log.write('1'); log.flush(); open('began', 'w')
    while not os.path.exists('go'): time.sleep(0.01)
    log.write('3')"`);
  await appears("began");
  appendFileSync(at("log"), "2");
  writeFileSync(at("go"), "");
  await done;
  expect(read("log")).toBe("123");
});

test.for([
  "echo said; echo kept > f; touch began; while :; do :; done",
  "f() { echo said; echo kept > f; touch began; sleep 60; }; f",
  "bash -c 'echo said; echo kept > f; touch began; sleep 60'",
  `python3 -c "f = open('f', 'w'); print('kept', file=f, flush=True); print('said'); open('began', 'w')\nwhile True: pass"`,
  `node -e "console.log('said'); require('child_process').execSync('echo kept > f; touch began; sleep 60')"`,
])("what was printed and written outlasts a stop: %s", async (command) => {
  const { run, appears, read } = start();
  const stop = new AbortController();
  const done = run(command, { signal: stop.signal });
  await appears("began");
  stop.abort();
  expect([(await done).text, read("f")]).toEqual([expect.stringMatching(/^said\n/), "kept\n"]);
});

test("a step that has to be killed is said to have lost its output", async () => {
  const { run, appears } = start();
  const stop = new AbortController();
  const done = run("echo said; touch began; awk 'BEGIN { print 1; while (1) n++ }'", { signal: stop.signal });
  await appears("began");
  setTimeout(() => stop.abort(), 500);
  expect((await done).text).toMatch(/^said\n.*what it printed is missing/);
});

test("Python and node reach no file outside the workspace through a link or a descriptor", async () => {
  const { run, dir, at } = start();
  const outside = join(dir, "outside");
  writeFileSync(outside, "private");
  symlinkSync(outside, at("soft"));
  symlinkSync(dir, at("folder"));
  linkSync(outside, at("hard"));
  const { text } = await run(`python3 -c "import sys
for name in 'soft', 'folder/outside', '../outside', 'hard':
    try:
        with open(name, 'r+') as f: f.write('x'); print(name)
    except OSError: pass
try: sys.modules['_launcher'].ask('size', 1)
except OSError as error: print(error)"
    node -e "require('fs').appendFileSync('soft', 'x')" 2> /dev/null`);
  expect(text).toMatch(/^hard\n.*Bad file descriptor\n$/);
  expect(readFileSync(outside, "utf8")).toBe("private");
});

test("awk does not divide by zero without a word", async () => {
  const { code, text } = await start().run("awk 'BEGIN { print 1 / n }'");
  expect([code, text]).toEqual([2, expect.stringContaining("division by zero")]);
});

test("awk's classes of letters reach beyond ASCII", async () => {
  const { run } = start();
  expect((await run(`printf 'été\\n42\\n' | awk '/^[[:alpha:]]+$/'`)).text).toBe("été\n");
});
