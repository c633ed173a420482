import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";
import { hasBubblewrap, NO_BUBBLEWRAP, startShell } from "./project.ts";

test("inline Python and JavaScript work on the workspace with no card, and rm beside them is held", async (context) => {
  const stage = await startStage(context, { child: true, config: { shell: "virtual" } });
  const { use, held } = toolUser(stage);
  stage.project.write("data/work/fees.csv", "berth,fee\nnorth,412\nsouth,525\n");
  const python =
    "import csv; open('sum', 'w').write(str(sum(int(r['fee']) for r in csv.DictReader(open('fees.csv')))))";
  const javascript = "console.log(2 * require('fs').readFileSync('sum', 'utf8'))";
  expect(await use("bash", { command: `timeout 60 python3 -c "${python}" && node -e "${javascript}"` })).toBe("1874");
  await held("bash", { command: 'python3 -c "print(1)"; rm sum' });
});

test("Python runs a program as written, and names the line that failed", async () => {
  const { run } = await startShell("virtual");
  const program = ["from __future__ import annotations", 'print("""é', '十""")', "1 / 0"].join("\n");
  const output = await run(`python3 <<'END'\n${program}\nEND`);
  expect(output).toMatch(/^é\n十\nTraceback.*\n {2}File "<stdin>", line 4/);
  expect(output).toContain("[Exit code 1]");
});

test("Python's file functions take the workspace's absolute paths", async () => {
  const { run, put, workDir } = await startShell("virtual");
  const program = `
import os, pathlib, shutil, zipfile
here = pathlib.Path(__file__).resolve().parent
with zipfile.ZipFile(here / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("d/log.txt", "calm")
zipfile.ZipFile(here / "a.zip").extractall(here / "out")
os.rename(here / "out/d/log.txt", here / "out/d/day.txt")
print([(path.name, open(path).read()) for path in here.rglob("*.txt")])
shutil.rmtree(here / "out")`;
  put("data/work/job.py", program);
  expect(await run("python3 job.py")).toBe("[('day.txt', 'calm')]");
  expect(readdirSync(workDir).sort()).toEqual(["a.zip", "job.py"]);
});

test("neither language reads the bot's files, and an endless program ends at the command's limit", async () => {
  const { run, dir } = await startShell("virtual");
  const tries = `python3 -c "print(open('${dir}/.env').read())"; node -p "require('fs').readFileSync('${dir}/.env', 'utf8')"`;
  expect(await run(tries)).toMatch(/FileNotFoundError.*ENOENT/s);
  const brief = await startShell("virtual", { seconds: 2 });
  expect(await brief.run('python3 -c "while True: pass"')).toBe("[Timed out after 2 s and was ended.]");
  expect(await run('node -e "for (;;);"')).toContain("a few seconds only");
});

test.for(["virtual", "sandbox"])(
  "the %s shell runs scripts in a folder that it is lent, and cannot write there",
  async (mode, { skip }) => {
    skip(mode === "sandbox" && !hasBubblewrap, NO_BUBBLEWRAP);
    const { shell, put, dir } = await startShell(mode);
    const folder = join(dir, "data/skills/log");
    put("data/skills/log/words.py", "GREETING = 'ahoy'\n");
    put("data/skills/log/hail.py", "import sys, words\nprint(words.GREETING, *sys.argv[1:])\n");
    put("data/skills/log/hail.js", "console.log(process.argv[2]);\n");
    const run = async (command, readable) =>
      (await shell.run({ text: command, readable }, new AbortController().signal)).text;

    const scripts = `python3 '${folder}/hail.py' --help && node '${folder}/hail.js' there`;
    expect(await run(scripts, [folder])).toBe("ahoy --help\nthere");
    expect(await run(`cat '${folder}/words.py'`, [])).not.toContain("ahoy");
    await run(`python3 -c "open('${folder}/new', 'w').close()"; echo spoiled >> '${folder}/words.py'`, [folder]);
    expect(readdirSync(folder).sort()).toEqual(["hail.js", "hail.py", "words.py"]);
    expect(readFileSync(join(folder, "words.py"), "utf8")).toBe("GREETING = 'ahoy'\n");
  },
);

test("Python, node and awk work on a file of 300,000 lines and 9 MB", async () => {
  const { run } = await startShell("virtual");
  const python = `open('big', 'w').write(('2,' + 'x' * 27 + '\\n') * 300000); print(len(open('big').readlines()))`;
  const node = "require('fs').readFileSync('big', 'utf8').length";
  const command = `python3 -c "${python}"; node -p "${node}"; awk -F, '{ s += $1 } END { print s }' big`;
  expect(await run(command)).toBe("300000\n9000000\n600000");
});

test("a script that is run by its path goes to the interpreter that its first line names", async () => {
  const { run, put } = await startShell("virtual");
  put("data/work/a b.py", "#!/usr/bin/env python3\nimport sys\nprint(sys.argv[1:], sys.stdin.read())\nsys.exit(3)");
  put("data/work/b.js", "#!/usr/bin/node\nconsole.log(process.argv[2])");
  put("data/work/c.sh", '#!/bin/sh -e\ncat; echo "$1 $WHO"; ./b.js nested');
  put("data/work/d.pl", "#!/usr/bin/perl\necho > spoiled");
  put("data/work/plain", "echo plain $1");
  expect(await run("./b.js")).toContain("Permission denied");
  await run("chmod +x *");
  expect(await run("printf in | './a b.py' 'x y'")).toBe("['x y'] in\n[Exit code 3]");
  expect(await run('echo in | WHO=me "$PWD/c.sh" one; timeout 9 ./b.js two')).toBe("in\none me\nnested\ntwo");
  expect(await run("./plain three; /bin/echo four")).toBe("plain three\nfour");
  expect(await run("./d.pl")).toContain("perl: command not found");
});
