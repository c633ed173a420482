import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { beforeEach, expect, it, onTestFinished } from "vitest";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP, startShell } from "./project.ts";

beforeEach(({ skip }) => skip(!hasBubblewrap, NO_BUBBLEWRAP));

/** Packs `files` into `name` with `pack`, and serves that on loopback. Gives a shell that may reach it, and one that may not. */
async function publish(name: string, files: Record<string, string>, pack: string) {
  const project = createProject();
  for (const [path, text] of Object.entries(files)) project.put(`data/work/source/${path}`, text);
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    if (basename(url) === name) createReadStream(join(project.workDir, "source", name)).pipe(response);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const allowed = await startShell("sandbox", { hosts: [host] }, project);
  expect(await allowed.result(`cd source && ${pack}`)).toMatchObject({ failed: false });
  return { allowed, refused: await startShell("sandbox"), url: `http://${host}/${name}`, requests };
}

it("pip installs into a venv once the host is allowed", async () => {
  const name = "tide-1.0-py3-none-any.whl";
  const files = {
    "tide.py": 'print("slack")',
    "tide-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tide\nVersion: 1.0\n",
    "tide-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tide-1.0.dist-info/RECORD": "",
  };
  const { allowed, refused, url, requests } = await publish(name, files, `python3 -m zipfile -c ${name} *`);
  const install = `python3 -m venv v && v/bin/pip install -q --no-index --retries 0 ${url} && v/bin/python -m tide`;
  expect([(await refused.result(install)).failed, requests]).toEqual([true, []]);
  expect(await allowed.run(install)).toBe("slack");
}, 120_000);

it("npm installs once the host is allowed", async () => {
  const files = {
    "package/package.json": '{ "name": "tide", "version": "1.0.0" }',
    "package/index.js": 'console.log("slack")',
  };
  const { allowed, refused, url, requests } = await publish("tide.tgz", files, "tar czf tide.tgz package");
  const quietly = "--silent --no-audit --no-update-notifier --fetch-retries 0";
  const install = `echo {} > package.json && npm install ${quietly} ${url} && node -e 'require("tide")'`;
  expect([(await refused.result(install)).failed, requests]).toEqual([true, []]);
  expect(await allowed.run(install)).toBe("slack");
}, 120_000);
