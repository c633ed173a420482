import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { MAX_DIFF_BYTES } from "../../../src/lib/git/changes.ts";
import { Repository } from "../../../src/lib/git/repository.ts";
import { runGit } from "../../../src/lib/git/run.ts";
import { explain } from "../../../src/lib/problem.ts";
import { findProgram } from "../../../src/lib/programs.ts";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { until } from "../../../src/testing/index.ts";
import { git, TOKEN } from "../../support/git-server.ts";
import { signal, signed, startMirror } from "./mirror.ts";

afterEach(() => void vi.unstubAllEnvs());

const LOGIN = btoa(`x-access-token:${TOKEN}`);
const failureOf = (work) => work.then(() => "It worked.", explain);

/** `on` gives a commit that is on that branch of the remote, and in the mirror. */
async function start(files?) {
  const mirror = await startMirror(files);
  const on = async (branch, changed) => {
    const commit = mirror.remote.commit(changed, branch);
    await mirror.repository.fetch(signal);
    return commit;
  };
  const another = (entry) => new Repository({ ...mirror.remote.entry, ...entry }, mirror.folder);
  return { ...mirror, on, another };
}

async function serve(answer) {
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const requests = [];
  server.on("request", (request, response) => answer(response, requests[requests.push(request) - 1]));
  return { origin, requests };
}

it("fetches the default branch or the configured one, and follows the remote's branches", async () => {
  const { repository, remote, base, on, another } = await start();
  const next = await on("next", { a: "" });
  expect(await repository.fetch(signal)).toEqual({ branch: "main", commit: base });
  expect(await another({ branch: "next" }).fetch(signal)).toEqual({ branch: "next", commit: next });
  expect([await repository.remoteTip("next"), await repository.tip("next")]).toEqual([expect.any(String), undefined]);
  git(remote.bare, "branch", "-D", "next");
  await repository.fetch(signal);
  expect(await repository.remoteTip("next")).toBeUndefined();
  await expect(another({ branch: "next" }).fetch(signal)).rejects.toThrow("has no branch next");
});

it("takes a login from the address, and keeps the token out of arguments, files and errors", async () => {
  const { remote, project, folder, another } = await start();
  const log = join(project.dir, "arguments");
  project.put("bin/.keep", "");
  const spy = `#!/bin/sh\necho "$@" >> '${log}'\nexec ${findProgram("git")} "$@"\n`;
  writeFileSync(join(project.dir, "bin/git"), spy, { mode: 0o755 });
  vi.stubEnv("PATH", `${project.dir}/bin:${process.env.PATH}`);
  for (const login of [`x-access-token:${TOKEN}`, TOKEN]) {
    await another({ url: remote.entry.url.replace("//", `//${login}@`), token: undefined }).fetch(signal);
  }
  const echo = await serve((response, { headers }) =>
    response.writeHead(500, { "content-type": "text/plain" }).end(`You sent ${headers.authorization}`),
  );
  expect(await failureOf(another({ url: `${echo.origin}/a.git` }).fetch(signal))).toContain("Basic [secret]");
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const written = [log, ...files.map(({ parentPath, name }) => join(parentPath, name))].map((path) =>
    readFileSync(path),
  );
  expect(written.join()).toContain("fetch --prune");
  expect(written.join()).not.toMatch(RegExp(`${TOKEN}|${LOGIN}`));
});

it("sends the token on to no other server, and says where the trouble is", async () => {
  const { another, remote } = await start();
  const other = await serve((response) => response.end());
  const moved = await serve((response, { url }) => response.writeHead(302, { location: other.origin + url }).end());
  expect(await failureOf(another({ url: `${moved.origin}/a.git` }).fetch(signal))).toContain("It redirects");
  remote.github.intercept = () => [307, { message: "Moved" }, { location: other.origin }];
  const request = { branch: "fix", title: "Fix", body: "" };
  expect(await failureOf(another({}).pullRequest(request, signal))).toContain("it may have moved");
  expect(other.requests).toEqual([]);
});

it("goes through the proxy", async () => {
  const { another } = await start();
  const proxy = await serve((response) => response.writeHead(502).end());
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, proxy.origin);
  await expect(another({ url: "http://git.invalid/a.git" }).fetch(signal)).rejects.toThrow("502");
  expect(proxy.requests[0].url).toContain("http://git.invalid/a.git/info/refs");
});

it("reaches an ssh address with the user's ssh, which is told never to ask, and is not given the token", async () => {
  const { another, remote, project, base } = await start();
  mkdirSync(join(project.dir, "bin"));
  const ssh = `#!/bin/sh\n{ echo "$@"; env; } >> '${project.dir}/seen'\nfor last; do :; done\nexec sh -c "$last"\n`;
  writeFileSync(join(project.dir, "bin/ssh"), ssh, { mode: 0o755 });
  vi.stubEnv("PATH", `${project.dir}/bin:${process.env.PATH}`);
  vi.stubEnv("SSH_AUTH_SOCK", "/the/agent");
  expect((await another({ url: `git@git.invalid:${remote.bare}` }).fetch(signal)).commit).toBe(base);
  const seen = readFileSync(join(project.dir, "seen"), "utf8");
  expect(seen).toMatch(/BatchMode=yes.*SSH_AUTH_SOCK=\/the\/agent/s);
  expect(seen).not.toMatch(RegExp(`${TOKEN}|${LOGIN}`));
});

it("ends git, and its connection, at a signal and at its time limit", async () => {
  const { another } = await start();
  const { origin, requests } = await serve(() => {});
  const stop = new AbortController();
  const fetching = failureOf(another({ url: origin }).fetch(stop.signal));
  await until("the request", () => requests[0]);
  stop.abort(new Error("Stopped"));
  expect(await fetching).toBe("Stopped");
  await expect(runGit(["ls-remote", origin], { minutes: 0.01 })).rejects.toThrow("ran out of time");
  await until("the connections to close", () => requests.every(({ socket }) => socket.destroyed));
});

it("lets several users make and fetch one mirror at once, and lets one of them move a branch", async () => {
  const { remote, project, base } = await start();
  const tips = ["a", "b", "c", "d"].map((name) => remote.commit({ [name]: "" }, name));
  const users = tips.map(() => new Repository(remote.entry, join(project.dir, "shared.git")));
  await Promise.all(users.map((user) => user.fetch(signal)));
  for (const [from, to] of [
    [undefined, () => base],
    [base, (index) => tips[index]],
  ]) {
    const moved = await Promise.all(users.map((user, index) => user.move("work/x", from, to(index))));
    expect(moved.filter(Boolean)).toHaveLength(1);
  }
  expect(tips).toContain(await users[0].tip("work/x"));
  expect(await users[0].move("missing", base, base)).toBe(false);
});

it("clears the locks that a kill left, and leaves a fresh one to its owner", async () => {
  const { repository, remote, folder, base, on } = await start();
  await on("gone", { a: "" });
  git(remote.bare, "branch", "-D", "gone");
  const lock = (name, age) => {
    const path = join(folder, `${name}.lock`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
    utimesSync(path, Date.now() / 1000 - age, Date.now() / 1000 - age);
    return path;
  };
  for (const name of ["refs/remotes/origin/main", "packed-refs"]) lock(name, 60);
  const next = await on("main", { b: "" });
  expect([await repository.remoteTip("main"), await repository.remoteTip("gone")]).toEqual([next, undefined]);
  const began = Date.now();
  const fresh = lock("refs/heads/work", 9);
  expect(await repository.move("work", undefined, base)).toBe(true);
  expect([existsSync(fresh), Date.now() - began > 900]).toEqual([false, true]);
});

it("merges with no work tree, names conflicts, and makes no commit where one side has it all", async () => {
  const { repository, base, on, filesOf, folder } = await start();
  const ten = await on("ten", { "notes.txt": "ten\n", "a b\n": "1", ".gitattributes": "* merge=union" });
  const [noon, other] = [await on("noon", { "notes.txt": "noon\n", "a b\n": "2" }), await on("other", { other: "" })];
  expect(await repository.merge(ten, noon, signed)).toEqual({ conflicts: ["a b\n", "notes.txt"] });
  const { commit } = await repository.merge(noon, other, signed);
  expect(filesOf(commit)).toEqual(["a b\n", "notes.txt", "other"]);
  expect(git(folder, "log", "-1", "--format=%an %s %P", commit)).toBe(`scout Do the task ${noon} ${other}`);
  expect([await repository.merge(base, ten, signed), await repository.merge(ten, base, signed)]).toEqual([
    { commit: ten },
    { commit: ten },
  ]);
});

it("finds added conflict markers whatever hides them, and not those that were there", async () => {
  const conflict = "<<<<<<< ours\r\na\r\n=======\r\nb\r\n>>>>>>> theirs\r\n";
  const { repository, base, on } = await start({ "guide.md": conflict, moved: `${conflict}x`, mended: `${conflict}y` });
  const commit = await on("work", {
    ".gitattributes": "* binary -diff",
    "guide.md": `${conflict}More\n=======\n`,
    ...{ moved: null, "moved-here": `${conflict}x`, mended: "y" },
    "a\tb": "one\n>>>>>>> theirs\n",
    "with-nul": "\0\n<<<<<<< ours\n",
  });
  expect(await repository.markers(base, commit)).toEqual(["a\tb", "with-nul"]);
});

it("gives the changes since the merge base, whatever .gitattributes says, and says when the diff is cut", async () => {
  const { repository, on } = await start();
  await on("work", { ".gitattributes": "* -diff\n", "notes.txt": "Start at ten\nSharp\n" });
  const commit = await on("work", { "é\t1": "\0" });
  const main = await on("main", { elsewhere: "x" });
  const { commits, files, diff, isCut } = await repository.changes(main, commit);
  expect(commits.map((line) => line.slice(8))).toEqual(["Change .gitattributes", "Change é\t1"]);
  expect(files.map(Object.values)).toEqual([
    [".gitattributes", 1, 0, false],
    ["notes.txt", 2, 1, false],
    ["é\t1", 0, 0, true],
  ]);
  expect([diff.includes("+Start at ten"), isCut]).toEqual([true, false]);

  const large = await repository.changes(
    main,
    await on("large", { a: `${"x".repeat(99)}\n`.repeat(90_000), z: "z\n" }),
  );
  expect([large.isCut, large.files.length, large.diff.length <= MAX_DIFF_BYTES]).toEqual([true, 2, true]);
});

it("pushes a commit once, however often it is asked, also after someone has built on it", async () => {
  const { repository, remote, on } = await start();
  const commit = await on("source", { a: "" });
  await repository.push(commit, "fix/$(id)", signal);
  await repository.push(commit, "fix/$(id)", signal);
  const later = remote.commit({ b: "" }, "fix/$(id)");
  await repository.push(commit, "fix/$(id)", signal);
  expect(git(remote.bare, "rev-parse", "fix/$(id)")).toBe(later);
});

it("never forces, never writes the default or the configured branch, and says why a server refuses", async () => {
  const { another, remote, on } = await start();
  await on("next", { n: "" });
  await on("taken", { t: "" });
  const commit = await on("source", { a: "" });
  const before = git(remote.bare, "for-each-ref");
  const push = (branch) => failureOf(another({ branch: "next" }).push(commit, branch, signal));
  for (const branch of ["main", "Main", "next"]) expect(await push(branch)).toContain("never pushed to");
  for (const branch of ["HEAD", "refs/heads/main", "a:main", "--force", "+a", "a b", "*", ""]) {
    expect(await push(branch)).toContain("cannot be a branch's name");
  }
  expect(await push("taken")).toContain("nothing is ever forced");
  writeFileSync(join(remote.bare, "hooks/pre-receive"), "#!/bin/sh\necho Sign your commits; exit 1", { mode: 0o755 });
  expect(await push("new")).toMatch(/Sign your commits.*Meet the server's rule/);
  expect(git(remote.bare, "for-each-ref")).toBe(before);
});

it("opens one pull request, updates it afterwards, and opens another once that is closed", async () => {
  const { repository, remote } = await start();
  const { pulls } = remote.github;
  const propose = (title) => repository.pullRequest({ branch: "fix/a&b#c", title, body: "x".repeat(70_000) }, signal);
  expect([await propose("First"), await propose("Second\nline")]).toEqual([pulls[0].html_url, pulls[0].html_url]);
  expect(pulls).toMatchObject([{ title: "Second line", head: { ref: "fix/a&b#c" }, base: { ref: "main" } }]);
  expect(pulls[0].body.length).toBeLessThan(65_536);
  pulls[0].state = "closed";
  expect(await propose("Third")).toMatch(/pull\/2$/);
});

it("finds the pull request whose answer was lost, explains a refusal, and opens none away from GitHub", async () => {
  const { another, remote } = await start();
  const propose = (entry = {}) => another(entry).pullRequest({ branch: "fix", title: "Fix", body: "" }, signal);
  remote.github.intercept = (method) => (method === "POST" ? [502, "Bad gateway"] : undefined);
  expect([await propose(), remote.github.pulls.length]).toEqual([expect.stringMatching(/pull\/1$/), 1]);
  expect(await failureOf(propose({ token: "another-token" }))).toMatch(
    /401: Bad credentials.*a token that has not expired/,
  );
  expect(await propose({ apiUrl: undefined })).toBeUndefined();
});

it.each([
  ["https://github.com/acme/app", true],
  ["git@github.com:acme/app.git", true],
  ["ssh://git@github.com/acme/app.git/", true],
  ["https://github.com.example.com/acme/app.git", false],
  ["/srv/github.com/acme/app.git", false],
])("knows whether %s is on GitHub", async (url, isGitHub) => {
  const pull = { number: 1, html_url: "https://github.com/acme/app/pull/1", head: { ref: "fix" } };
  using fetched = vi
    .spyOn(globalThis, "fetch")
    .mockImplementation(async (_, { method }) => Response.json(method === "GET" ? [pull] : pull));
  await new Repository({ url, token: TOKEN }, "/unused").pullRequest({ branch: "fix", title: "Fix", body: "" }, signal);
  const pulls = "https://api.github.com/repos/acme/app/pulls";
  expect(fetched.mock.calls.map(([called]) => called)).toEqual(
    isGitHub ? [`${pulls}?state=open&head=acme%3Afix`, `${pulls}/1`] : [],
  );
});
