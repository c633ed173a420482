import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { checkShell } from "../../../src/features/workspace/check.ts";
import { isThisMachine } from "../../../src/features/workspace/sandbox/proxy.ts";
import { privateFiles, SYSTEM } from "../../../src/features/workspace/sandbox/readable.ts";
import { git, startGitServer } from "../../support/git-server.ts";
import { waitFor } from "../../support/workspace.ts";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP, startShell } from "./project.ts";

beforeEach(({ skip }) => skip(!hasBubblewrap, NO_BUBBLEWRAP));
afterEach(() => void vi.unstubAllEnvs());

it("reads nothing of the project's folder, also behind a link, and fails to write outside the workspace", async () => {
  const { run, put, dir, workDir } = await startShell("sandbox");
  put("README", "private-notes");
  symlinkSync(join(dir, ".env"), join(workDir, "link"));
  expect(await run("cat ../../README ../../.env ../pi/auth.json link; ls ../..")).not.toMatch(/private|^README/m);
  expect(await run("echo x > a; mv a ../a || mv a /a || mv a /usr/a || cat a")).toMatch(/(Read-only.*){3}\nx$/s);
  expect([existsSync(join(dir, "data/a")), readFileSync(join(workDir, "a"), "utf8")]).toEqual([false, "x\n"]);
});

it("reads no other folder of the machine, unless the config lists it", async () => {
  const other = createProject();
  other.put("books/ledger", "a balance");
  const read = `cat '${other.dir}/books/ledger'; cat /etc/shadow; ls /var/log /run /home`;
  expect(await (await startShell("sandbox")).run(read)).not.toMatch(/a balance|^root:|^\/\S+:$/m);
  const { run } = await startShell("sandbox", { readable: [join(other.dir, "books")] });
  expect(await run(read)).toContain("a balance");
});

it("takes the system's settings for private unless every user may read them", () => {
  const { dir, put } = createProject();
  for (const path of ["etc/hosts", "etc/app/key", "etc/keys/a"]) put(path, "");
  chmodSync(join(dir, "etc/app/key"), 0o640);
  chmodSync(join(dir, "etc/keys"), 0o711);
  expect(privateFiles([join(dir, "etc")]).sort()).toEqual([join(dir, "etc/app/key"), join(dir, "etc/keys")]);
});

it("follows a link on the PATH to its program, but never through the workspace", async () => {
  const project = createProject();
  const { dir, put, workDir } = project;
  put("opt/tide/bin/tide", '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/table"');
  put("opt/tide/lib/table", "high water");
  put("opt/tide/login", "private-login");
  put("path/placeholder", "");
  put("notes", "private-notes");
  chmodSync(join(dir, "opt/tide/bin/tide"), 0o755);
  symlinkSync(join(dir, "opt/tide/bin/tide"), join(dir, "path/tide"));
  symlinkSync(join(dir, "notes"), join(workDir, "tool"));
  symlinkSync(join(workDir, "tool"), join(dir, "path/tool"));
  vi.stubEnv("PATH", `${join(dir, "path")}:${dir}:${process.env.PATH}`);
  const { run } = await startShell("sandbox", {}, project);
  expect(await run("tide")).toBe("high water");
  expect(await run("cat ../../opt/tide/login ../../notes ../../.env tool")).not.toContain("private");
});

it("finds the programs of a PATH folder however it is spelt, beside links that lead nowhere", async () => {
  const project = createProject();
  const { dir, put } = project;
  for (const name of ["ebb", "flow"]) {
    put(`${name}/bin/${name}`, `#!/bin/sh\necho ${name}`);
    chmodSync(join(dir, name, "bin", name), 0o755);
  }
  symlinkSync(join(dir, "ebb/bin/loop"), join(dir, "ebb/bin/loop"));
  vi.stubEnv("PATH", `${dir}/ebb/bin/:${dir}/ebb/../flow//bin:${process.env.PATH}`);
  expect(await (await startShell("sandbox", {}, project)).run("ebb; flow")).toBe("ebb\nflow");
});

it("finds a PATH folder that the system's folders link to, as /usr/local/go may", async () => {
  const [system, project] = [createProject().dir, createProject()];
  project.put("tide-2/bin/tide", "#!/bin/sh\necho slack");
  chmodSync(join(project.dir, "tide-2/bin/tide"), 0o755);
  symlinkSync(join(project.dir, "tide-2"), join(system, "tide"));
  SYSTEM.push(system);
  onTestFinished(() => void SYSTEM.pop());
  vi.stubEnv("PATH", `${system}/tide/bin:${process.env.PATH}`);
  expect(await (await startShell("sandbox", {}, project)).run("tide")).toBe("slack");
});

it("hides the project's folder inside a readable one that is named through a link", async () => {
  const { dir, put } = createProject();
  put("books/ledger", "a balance");
  put("bot/.env", "private-token");
  const link = join(createProject().dir, "link");
  symlinkSync(dir, link);
  const { run } = await startShell("sandbox", { readable: [link], projectDir: join(dir, "bot") });
  expect(await run(`cd '${link}'; cat books/ledger bot/.env`)).toMatch(/^a balance.*No such file/);
});

it("gives sandbox.env to the command, and to nothing that runs outside", async () => {
  const project = createProject();
  project.put("data/work/start.sh", `echo ran >> '${project.dir}/outside' 2>/dev/null; export SOURCED=yes`);
  const { run } = await startShell("sandbox", { env: { BASH_ENV: join(project.workDir, "start.sh") } }, project);
  expect(await run("echo $SOURCED")).toMatch(/yes$/);
  expect(existsSync(join(project.dir, "outside"))).toBe(false);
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
  expect(await run("echo out > /dev/stdout; echo err | tee /dev/stderr")).toBe("out\nerr\nerr");
});

it("keeps /tmp between commands and across a restart, apart from the machine's", async () => {
  const project = createProject();
  const name = `/tmp/${crypto.randomUUID()}`;
  await (await startShell("sandbox", {}, project)).run(`echo kept > ${name}`);
  expect(await (await startShell("sandbox", {}, project)).run(`cat ${name}`)).toBe("kept");
  expect(existsSync(name)).toBe(false);
});

it("makes a first commit under the agent's name, until git is told another", async () => {
  const { run } = await startShell("sandbox");
  const commit = "git commit -q --allow-empty -m One && git log -1 --format=%an";
  expect(await run(`git init -q app && cd app && ${commit} && git branch --show-current`)).toBe("scout\nmain");
  expect(await run(`cd app && git config --global user.name Harbour && ${commit}`)).toBe("Harbour");
});

it("reaches a server that another command runs, which no other workspace does", async () => {
  const { run } = await startShell("sandbox");
  const stop = new AbortController();
  const server = run("echo slack > tide; python3 -m http.server 8000 --bind 127.0.0.1", stop.signal);
  await expect.poll(() => run("curl -s localhost:8000/tide")).toBe("slack");
  // Servers print this address as theirs.
  expect(await run("curl -s http://0.0.0.0:8000/tide")).toBe("slack");
  expect(await (await startShell("sandbox")).run("curl -s localhost:8000/tide")).toBe("[Exit code 7]");
  stop.abort();
  await server;
});

it("reaches only the listed hosts, through the proxy or around it", async () => {
  const project = createProject();
  const listed = await startGitServer(project.dir, "a:b");
  const unlisted = await startGitServer(project.dir, "a:b");
  const { run } = await startShell("sandbox", { hosts: [listed.host] }, project);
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

  const anonymous = await startShell("sandbox", { hosts: [host] });
  expect(await anonymous.run(`git clone http://${host}/app.git`)).toContain("[Exit code 128]");

  const env = {
    GIT_TOKEN: "push-token",
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `credential.http://${host}.helper`,
    GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GIT_TOKEN"; }; f',
  };
  const { run, workDir } = await startShell("sandbox", { hosts: [host], env }, project);
  await run("git config --global user.name Agent && git config --global user.email agent@example.com");
  await run(`git clone http://${host}/app.git`);
  expect(await run("cd app && sed -i 's/-/+/' sum.js && git commit -qam 'Fix the sum' && node sum.js")).toBe("5");
  expect(await run("cd app && git push -u origin HEAD")).not.toContain("Exit code");

  expect(git(join(project.dir, "data/served/app.git"), "log", "-1", "--format=%an: %s")).toBe("Agent: Fix the sum");
  expect(readFileSync(join(workDir, "app/.git/config"), "utf8")).not.toContain("push-token");
});

it("lets no command use the hosts of another, during it or afterwards", async () => {
  const project = createProject();
  const { host, requests } = await startGitServer(project.dir, "a:b");
  const { shell, run } = await startShell("sandbox", {}, project);
  const text = `echo $http_proxy > proxy; ${waitFor("go")}`;
  const allowed = shell.run({ text, hosts: [host] }, new AbortController().signal);
  const status = (proxy) => run(`curl -s -o /dev/null -w '%{http_code}' --noproxy '' -x ${proxy} http://${host}/`);
  await run(waitFor("proxy"));
  expect(await status("$http_proxy")).toBe(`403\n[The sandbox kept it from ${host}.]`);
  expect(await status('"$(sed s/.*@// proxy)"')).toBe("407");
  await run("touch go");
  await allowed;
  expect(await status('"$(cat proxy)"')).toBe("407");
  expect(requests).toEqual([]);
});

it("takes loopback, the machine's own addresses and clouds' metadata addresses for the machine", () => {
  const own = Object.values(networkInterfaces()).flatMap((each) => each.map(({ address }) => address));
  const closed = ["127.0.0.2", "::1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.169.254", "fd00:ec2::254", ...own];
  expect(closed.filter((address) => !isThisMachine(address))).toEqual([]);
  expect(["198.51.100.7", "2001:db8::7"].filter(isThisMachine)).toEqual([]);
});

it("refuses the command when bubblewrap cannot start, and the doctor says why", async () => {
  const project = createProject();
  project.put("broken/bwrap", "#!/bin/sh\necho 'bwrap: no permission to create a namespace' >&2; exit 1");
  chmodSync(join(project.dir, "broken/bwrap"), 0o755);
  vi.stubEnv("PATH", `${join(project.dir, "broken")}:${process.env.PATH}`);
  const { run, workDir, options } = await startShell("sandbox", {}, project);
  await expect(run("echo x > ran")).rejects.toThrow(/could not start.*no permission/s);
  expect(existsSync(join(workDir, "ran"))).toBe(false);
  await expect(checkShell("sandbox", options)).rejects.toMatchObject({
    message: expect.stringContaining("no permission"),
    fix: expect.stringMatching(/user namespaces|AppArmor/),
  });
  expect(await checkShell("auto", options)).toMatch(/virtual shell.*no permission/);
});

it("is chosen where it starts, and otherwise the doctor gives the command that installs it", async () => {
  const { options } = createProject();
  expect(await checkShell("auto", options)).toBe("The sandbox shell runs commands.");
  vi.stubEnv("PATH", "");
  expect(await checkShell("auto", options)).toMatch(/virtual shell.*sudo .* bubblewrap\n.*apparmor_parser/s);
});
