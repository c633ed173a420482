import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { checkShell } from "../../../src/features/workspace/check.ts";
import { git, startGitServer } from "./git-server.ts";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP, startShell } from "./project.ts";

beforeEach(({ skip }) => skip(!hasBubblewrap, NO_BUBBLEWRAP));
afterEach(() => void vi.unstubAllEnvs());

it("hides the bot's files, also behind a link, and writes only to the workspace", async () => {
  const { run, put, dir, workDir } = await startShell("sandbox");
  put("README", "public");
  symlinkSync(join(dir, ".env"), join(workDir, "link"));
  const shown = await run("cat ../../README ../../.env ../pi/auth.json link; echo x | tee ../a ../../a ../../README a");
  expect(shown).toContain("public");
  expect(shown).not.toContain("private");
  expect(readFileSync(join(workDir, "a"), "utf8")).toBe("x\n");
  expect(readFileSync(join(dir, "README"), "utf8")).toBe("public");
  expect([existsSync(join(dir, "a")), existsSync(join(dir, "data/a"))]).toEqual([false, false]);
});

it("hides the home directory, except for the workspace and programs installed there", async () => {
  const project = createProject();
  project.put(".ssh/key", "private-key");
  project.put("tools/share/keyring", "private-keyring");
  project.put("tools/lib/message", "installed under home");
  project.put("tools/bin/python3", '#!/bin/sh\ncat "$(dirname "$0")/../lib/message"');
  chmodSync(join(project.dir, "tools/bin/python3"), 0o755);
  vi.stubEnv("HOME", project.dir);
  vi.stubEnv("PATH", `${join(project.dir, "tools/bin")}:${process.env.PATH}`);
  const { run } = await startShell("sandbox", {}, project);
  expect(await run("python3 > a; cat a")).toBe("installed under home");
  expect(await run("cat ../../.ssh/key ../../tools/share/keyring")).not.toContain("private");
});

it("runs node, git and python, with somewhere for temporary files", async () => {
  const { run } = await startShell("sandbox");
  const shown = await run(`node -p 1+1; python3 -c 'print(3)'; f=$(mktemp); echo 4 > "$f"; cat "$f"; git --version`);
  expect(shown).toMatch(/^2\n3\n4\ngit version/);
});

it("reaches only the listed hosts, through the proxy or around it", async () => {
  const project = createProject();
  const listed = await startGitServer(project.dir, "a:b");
  const unlisted = await startGitServer(project.dir, "a:b");
  const { run } = await startShell("sandbox", { domains: [listed.host] }, project);
  await run(
    `git ls-remote http://${unlisted.host}/a; NO_PROXY='*' no_proxy='*' git ls-remote http://${unlisted.host}/a`,
  );
  expect(await run(`node -e 'fetch("http://${listed.host}/a").then((r) => console.log("" + r.status))'`)).toBe("401");
  expect(unlisted.requests).toEqual([]);

  const offline = await startShell("sandbox");
  await offline.run(`NO_PROXY= no_proxy= git ls-remote http://${listed.host}/b`);
  expect(listed.requests).toEqual(["/a"]);
});

it("clones, fixes and pushes a repository, with the credential from env", async () => {
  const project = createProject();
  project.put("seed/sum.js", "console.log(2 - 3);\n");
  const seed = join(project.dir, "seed");
  git(seed, "init");
  git(seed, "add", ".");
  git(seed, "commit", "-m", "Start");
  git(project.dir, "clone", "--bare", "seed", "data/served/app.git");
  const { host } = await startGitServer(join(project.dir, "data/served"), "x-access-token:push-token");

  const anonymous = await startShell("sandbox", { domains: [host] });
  expect(await anonymous.run(`git clone http://${host}/app.git`)).toContain("[Exit code 128]");

  const env = {
    GIT_TOKEN: "push-token",
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `credential.http://${host}.helper`,
    GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GIT_TOKEN"; }; f',
  };
  const { run, workDir } = await startShell("sandbox", { domains: [host], env }, project);
  await run("git config --global user.name Agent && git config --global user.email agent@example.com");
  await run(`git clone http://${host}/app.git`);
  expect(await run("cd app && sed -i 's/-/+/' sum.js && git commit -qam 'Fix the sum' && node sum.js")).toBe("5");
  expect(await run("cd app && git push -u origin HEAD")).not.toContain("Exit code");

  expect(git(join(project.dir, "data/served/app.git"), "log", "-1", "--format=%an: %s")).toBe("Agent: Fix the sum");
  expect(readFileSync(join(workDir, "app/.git/config"), "utf8")).not.toContain("push-token");
});

it("refuses the command when bubblewrap cannot start, and the doctor says why", async () => {
  const project = createProject();
  project.put("broken/bwrap", "#!/bin/sh\necho 'bwrap: no permission to create a namespace' >&2; exit 1");
  chmodSync(join(project.dir, "broken/bwrap"), 0o755);
  vi.stubEnv("PATH", `${join(project.dir, "broken")}:${process.env.PATH}`);
  const { run, workDir, options } = await startShell("sandbox", {}, project);
  await expect(run("echo x > ran")).rejects.toThrow(/could not start.*no permission/s);
  expect(existsSync(join(workDir, "ran"))).toBe(false);
  await expect(checkShell({ ...options, mode: "sandbox" })).rejects.toMatchObject({
    message: expect.stringContaining("no permission"),
    fix: expect.stringContaining("bubblewrap"),
  });
});

it("names missing programs and a malformed domain", async () => {
  const { options } = createProject();
  const malformed = checkShell({ ...options, mode: "sandbox", domains: ["https://example.com/"] });
  await expect(malformed).rejects.toThrow(/invalid domain/i);
  vi.stubEnv("PATH", "");
  await expect(checkShell({ ...options, mode: "sandbox" })).rejects.toThrow(/bwrap|bubblewrap/);
});
