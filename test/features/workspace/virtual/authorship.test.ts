import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openShell } from "../../../../src/features/workspace/shell.ts";
import { Versions } from "../../../../src/lib/versions/versions.ts";
import { picture, setUp } from "../../../lib/versions/set-up.ts";

function start() {
  const { top, dir, root, sh } = setUp();
  const versions = new Versions(dir, root);
  const places = { workDir: root, tmpDir: join(top, "tmp"), projectDir: top, hidden: [], readable: [] };
  const shell = openShell({
    mode: "virtual",
    ...places,
    versions,
    redact: String,
    seconds: 120,
    env: {},
    timeZone: "UTC",
  });
  onTestFinished(async () => void (await Promise.all([shell.close(), versions.close()])));
  const run = (text: string) =>
    shell.run({ text, author: { log: "t", approved: false } }, new AbortController().signal);
  return { root, sh, versions, run };
}

test("however a command writes, its own changes are certain, and undo and redo are exact", async () => {
  const { root, sh, versions, run } = start();
  sh("echo one > a; echo two > b; mkdir d; echo three > d/c");
  const before = picture(root);
  const { text } = await run(`set -e
    echo é >> a; touch a new; chmod 600 a; sed -i.bak s/one/uno/ a; ln b twin; echo more >> twin
    cp -r d e; mv e f; echo x | tee -a f/c f/g > /dev/null; gzip d/c; mv b /tmp/b; mv /tmp/b back
    for n in $(seq 40); do echo $n >> loop; done; seq 8 | xargs -P 4 -I{} sh -c 'echo {} >> side'
    sqlite3 x.db 'create table t (x)'; sqlite3 x.db 'insert into t values (1)'
    node -e "fs = require('fs'); fs.writeFileSync('js', 'a'); fs.appendFileSync('js', 'b')"
    python3 -c "import os; f = open('p', 'w'); f.write('ab'); f.flush(); os.replace('p', 'q'); f.write('cd'); f.truncate(3); f.close()"`);
  expect(text).toBe("[Done, with no output.]");
  const after = picture(root);
  expect((await versions.changesOf("t")).filter(({ uncertain }) => uncertain)).toEqual([]);
  await versions.restore("t", { into: "undone" });
  expect(picture(root)).toEqual(before);
  await versions.restore("undone", { into: "redone" });
  expect(picture(root)).toEqual(after);
});

test("a line that someone adds between Python's writes to an open file is not undone with them", async () => {
  const { root, sh, versions, run } = start();
  sh("echo start > log");
  const running = run(`python3 -c "
import os, time
with open('log', 'a') as f:
    print('first', file=f, flush=True)
    open('begun', 'w').close()
    while not os.path.exists('go'): time.sleep(0.05)
    print('last', file=f)"`);
  await vi.waitUntil(() => existsSync(join(root, "begun")), 100_000);
  appendFileSync(join(root, "log"), "by hand\n");
  sh("touch go");
  await running;
  expect((await versions.restore("t", { into: "undone" })).uncertain).toEqual([join(root, "log")]);
  expect(sh("cat log; ls")).toBe("start\nfirst\nby hand\nlast\ngo\nlog\n");
});
