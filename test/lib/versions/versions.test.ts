import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { walk } from "../../../src/lib/versions/copies.ts";
import { Tracker } from "../../../src/lib/versions/tracker.ts";

function setUp() {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "roundtable-versions-")));
  onTestFinished(() => fs.rmSync(top, { recursive: true, force: true }));
  const [dir, root] = [join(top, "versions"), join(top, "work")];
  fs.mkdirSync(root);
  const tracker = new Tracker({ dir, root });
  const sh = (script: string) => execFileSync("sh", ["-c", script], { cwd: root, encoding: "utf8", stdio: "pipe" });
  const turn = (log: string, work: () => unknown) => {
    tracker.begin({ id: log, log, command: "" });
    work();
    tracker.end(log);
    tracker.saveSnapshot();
  };
  return { top, dir, root, tracker, sh, turn };
}

function picture(root: string) {
  const seen = {};
  walk(root, (path, stats) => {
    const content = stats.isFile() ? fs.readFileSync(path, "utf8") : stats.isSymbolicLink() && fs.readlinkSync(path);
    seen[path] = [stats.mode, content];
  });
  return seen;
}

test("undoing turns in reverse gives back each earlier workspace, whatever they did", async () => {
  const path = fc
    .array(fc.constantFrom("a", "b c", "é\n"), { minLength: 1, maxLength: 3 })
    .map((parts) => join(...parts));
  const act = fc.record({
    what: fc.constantFrom("write", "remove", "folder", "link", "mode", "move"),
    path,
    other: path,
  });
  const apply = (root, { what, path, other }) => {
    const at = join(root, path);
    try {
      if (what !== "mode" && what !== "move") fs.rmSync(at, { recursive: true, force: true });
      fs.mkdirSync(dirname(at), { recursive: true });
      if (what === "write") fs.writeFileSync(at, other);
      if (what === "folder") fs.mkdirSync(at);
      if (what === "link") fs.symlinkSync(other, at);
      if (what === "mode") fs.chmodSync(at, 0o700);
      if (what === "move") fs.renameSync(at, join(root, other));
    } catch {
      // Most random paths do not fit what is there.
    }
  };
  await fc.assert(
    fc.property(fc.array(fc.array(act, { maxLength: 8 }), { maxLength: 4 }), (turns) => {
      const { root, tracker, turn } = setUp();
      const earlier = turns.map((acts, index) => {
        const before = picture(root);
        turn(`t${index}`, () => acts.map((each) => apply(root, each)));
        return before;
      });
      for (const [index, before] of [...earlier.entries()].reverse()) {
        expect(tracker.restore(`t${index}`)).toEqual({ changedSince: [], lost: [], remains: [] });
        expect(picture(root)).toEqual(before);
      }
    }),
    { seed: 15, numRuns: 60 },
  );
});

test("an edit that someone made between a turn's two commands is kept", () => {
  const { root, tracker, sh, turn } = setUp();
  sh("echo first > a");
  turn("t", () => sh("echo agent > a"));
  sh("echo the owner > a");
  turn("t", () => sh("echo agent again > a"));
  expect(tracker.restore("t").changedSince).toEqual([join(root, "a")]);
  expect(sh("cat a")).toBe("the owner\n");
});

test("nothing is written through a link that has replaced a folder", () => {
  const { top, tracker, sh, turn } = setUp();
  sh("mkdir ../outside notes; echo a > notes/a");
  turn("t", () => sh("rm notes/a"));
  sh("rmdir notes; ln -s ../outside notes");
  expect(tracker.restore("t").lost).toHaveLength(1);
  expect(fs.readdirSync(join(top, "outside"))).toEqual([]);
});

test("a commit is undone, unless the repository has moved on, and it stays whole either way", () => {
  const { root, tracker, sh, turn } = setUp();
  const commit = (name) =>
    sh(`echo > ${name}; git add .; git -c user.name=T -c user.email=t@example.com commit -m ${name}`);
  sh("git init");
  commit("one");
  turn("t1", () => commit("two"));
  tracker.restore("t1");
  expect(sh("git fsck >/dev/null; git log --format=%s; git status -s")).toBe("one\n");

  turn("t2", () => commit("three"));
  commit("four");
  expect(tracker.restore("t2").changedSince).toEqual([join(root, ".git")]);
  expect(sh("git fsck >/dev/null && git log --format=%s")).toBe("four\nthree\none\n");
});

test("a file too large to keep is moved back, unless it has a twin, and then both stay", () => {
  const { tracker, sh, turn } = setUp();
  sh("mkdir old; truncate -s 65M old/big; truncate -s 66M a b; touch -r a b");
  turn("t1", () => sh("mv old new"));
  expect(tracker.restore("t1").lost).toEqual([]);
  turn("t2", () => sh("mv a c; mv b d"));
  expect(tracker.restore("t2").lost).toHaveLength(2);
  expect(sh("echo * */*")).toBe("c d old old/big\n");
});

test.for([
  ["echo packed > big.log.gz; rm big.log", "big.log.gz"],
  ["head -c 100000 big.log > all.tar; rm big.log", "all.tar"],
  ["mv big.log old; echo more >> old", "old"],
])("after `%s`, undo spares what is left of a file too large to keep", ([script, left]) => {
  const { root, tracker, sh, turn } = setUp();
  sh("truncate -s 65M big.log");
  turn("t", () => sh(`${script}; echo > other`));
  expect(tracker.restore("t")).toMatchObject({ lost: [join(root, "big.log")], remains: [join(root, left)] });
  expect(sh("ls")).toBe(`${left}\n`);
});

test("a write through a hard link is undone under both names", () => {
  const { root, tracker, sh } = setUp();
  sh("echo first > a; ln a b");
  tracker.willDestroy("1", "t", join(root, "b"), false);
  sh("echo second > b");
  tracker.end("1");
  tracker.restore("t");
  expect(sh("cat a b")).toBe("first\nfirst\n");
});

test("commands that overlap each get the files that they name", () => {
  const { tracker, sh } = setUp();
  tracker.begin({ id: "1", log: "slow", command: "make > build.log" });
  tracker.begin({ id: "2", log: "quick", command: "./fix" });
  sh("echo > build.log; echo > fixed");
  tracker.end("2");
  tracker.end("1");
  tracker.restore("quick");
  expect(sh("ls")).toBe("build.log\n");
});

test("pruning keeps recent versions and the workspace's own copy, and frees the rest", () => {
  const { dir, tracker, sh, turn } = setUp();
  const copies = () => fs.readdirSync(join(dir, "copies")).length;
  sh("echo first > a");
  turn("t", () => sh("echo second > a"));
  tracker.prune(Date.now() - 60_000);
  expect(copies()).toBe(2);
  tracker.prune(Date.now() + 60_000);
  expect([copies(), fs.readFileSync(join(dir, "used"), "utf8")]).toEqual([1, "4096"]);
});

test("a file that other work is in the middle of writing is not a running command's change", () => {
  const { root, tracker, sh } = setUp();
  tracker.begin({ id: "1", log: "command", command: "" });
  tracker.willDestroy("2", "upload", join(root, "new/a"), true);
  sh("mkdir new; echo half > new/a");
  tracker.end("1");
  tracker.restore("command");
  expect(sh("cat new/a")).toBe("half\n");
});
