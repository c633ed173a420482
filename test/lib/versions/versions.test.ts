import { createCipheriv, hash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { idOf } from "../../../src/lib/versions/change.ts";
import { Copies } from "../../../src/lib/versions/copies.ts";
import { readVersion } from "../../../src/lib/versions/read.ts";
import { Recorder } from "../../../src/lib/versions/recorder.ts";
import { Tracker } from "../../../src/lib/versions/tracker.ts";
import { picture, setUp } from "./set-up.ts";

/** The same each time, and with nothing in it twice. */
const noise = (bytes: number) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(bytes));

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
      const { root, undo, turn } = setUp();
      const earlier = turns.map((acts, index) => {
        const before = picture(root);
        turn(`t${index}`, () => acts.map((each) => apply(root, each)));
        return before;
      });
      for (const [index, before] of [...earlier.entries()].reverse()) {
        expect(undo(`t${index}`)).toEqual({});
        expect(picture(root)).toEqual(before);
      }
    }),
    { seed: 15, numRuns: 60 },
  );
});

test("an edit that someone made between a turn's two commands is kept", () => {
  const { undo, sh, turn } = setUp();
  sh("echo first > a");
  turn("t", () => sh("echo agent > a"));
  sh("echo the owner > a");
  turn("t", () => sh("echo agent again > a"));
  expect(undo("t").changedSince).toEqual(["a"]);
  expect(sh("cat a")).toBe("the owner\n");
});

test("nothing is written through a link that has replaced a folder", () => {
  const { top, undo, sh, turn } = setUp();
  sh("mkdir ../outside notes; echo a > notes/a");
  turn("t", () => sh("rm notes/a"));
  sh("rmdir notes; ln -s ../outside notes");
  expect(undo("t")).toEqual({ changedSince: ["notes/a"] });
  expect(fs.readdirSync(join(top, "outside"))).toEqual([]);
});

test("a commit is undone, unless the repository has moved on, and it stays whole either way", () => {
  const { undo, sh, turn } = setUp();
  const commit = (name) =>
    sh(`echo > ${name}; git add .; git -c user.name=T -c user.email=t@example.com commit -m ${name}`);
  sh("git init");
  commit("one");
  turn("t1", () => commit("two"));
  undo("t1");
  expect(sh("git fsck >/dev/null; git log --format=%s; git status -s")).toBe("one\n");

  turn("t2", () => commit("three"));
  commit("four");
  expect(undo("t2").changedSince).toEqual([".git"]);
  expect(sh("git fsck >/dev/null && git log --format=%s")).toBe("four\nthree\none\n");
});

test("a file too large to keep is moved back, unless it has a twin, and then both stay", () => {
  const { undo, sh, turn } = setUp();
  sh("mkdir old; truncate -s 65M old/big; truncate -s 66M a b; touch -r a b");
  turn("t1", () => sh("mv old new"));
  expect(undo("t1")).toEqual({});
  turn("t2", () => sh("mv a c; mv b d"));
  expect(undo("t2").lost).toHaveLength(2);
  expect(sh("echo * */*")).toBe("c d old old/big\n");
});

test.for([
  ["echo packed > big.log.gz; rm big.log", "big.log.gz"],
  ["head -c 100000 big.log > all.tar; rm big.log", "all.tar"],
  ["mv big.log old; echo more >> old", "old"],
])("after `%s`, undo spares what is left of a file too large to keep", ([script, left]) => {
  const { undo, sh, turn } = setUp();
  sh("truncate -s 65M big.log");
  turn("t", () => sh(`${script}; echo > other`));
  expect(undo("t")).toEqual({ lost: ["big.log"], [left === "old" ? "tooLarge" : "remains"]: [left] });
  expect(sh("ls")).toBe(`${left}\n`);
});

test("a write through a hard link is undone under both names", () => {
  const { root, tracker, undo, sh } = setUp();
  sh("echo first > a; ln a b");
  tracker.willDestroy("1", "t", join(root, "b"), false);
  sh("echo second > b");
  tracker.end("1");
  undo("t");
  expect(sh("cat a b")).toBe("first\nfirst\n");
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
  const { root, tracker, undo, sh } = setUp();
  tracker.begin({ id: "1", log: "command" });
  tracker.willDestroy("2", "upload", join(root, "new/a"), true);
  sh("mkdir new; echo half > new/a");
  tracker.end("1");
  undo("command");
  expect(sh("cat new/a")).toBe("half\n");
});

test("a renamed file stays when its old name cannot be given back, and so do those renamed before it", () => {
  const { undo, sh, turn } = setUp();
  sh("echo today > log; echo yesterday > log.1");
  turn("t", () => sh("mv log.1 log.2; mv log log.1; echo new > log; echo > other"));
  sh("echo by hand >> log");
  expect(undo("t")).toEqual({ changedSince: ["log"], remains: ["log.1", "log.2"] });
  expect(sh("ls; cat log.1 log.2")).toBe("log\nlog.1\nlog.2\ntoday\nyesterday\n");
});

test("a renamed file stays when someone used its old name between the turn's commands", () => {
  const { undo, sh, turn } = setUp();
  sh("echo first > a");
  turn("t", () => sh("mv a b"));
  sh("echo by hand > a");
  turn("t", () => sh("echo agent > a"));
  expect(undo("t")).toEqual({ changedSince: ["a"], remains: ["b"] });
  expect(sh("cat a b")).toBe("by hand\nfirst\n");
});

test("rotated logs that are too large to keep are moved back and forth, and stay once the new one is in use", () => {
  const { undo, sh, turn } = setUp();
  const sizes = () => sh("for f in *; do echo $f $(($(wc -c < $f) >> 20)); done").trim().split("\n");
  sh("truncate -s 70M app.log; truncate -s 71M a.1");
  turn("t", () => sh("mv a.1 a.2; mv app.log a.1; touch app.log"));
  expect([undo("t"), sizes()]).toEqual([{}, ["a.1 71", "app.log 70"]]);
  expect([undo("t-undone"), sizes()]).toEqual([{}, ["a.1 70", "a.2 71", "app.log 0"]]);
  sh("echo line >> app.log");
  expect(undo("t")).toEqual({ changedSince: ["app.log"], remains: ["a.1", "a.2"] });
  expect(sizes()).toEqual(["a.1 70", "a.2 71", "app.log 0"]);
});

test("undo neither removes nor replaces a file that is too large to keep", () => {
  const { undo, sh, turn } = setUp();
  sh("echo small > grown");
  turn("t", () => sh("truncate -s 65M grown new; echo > other"));
  expect([undo("t"), sh("ls")]).toEqual([{ tooLarge: ["grown", "new"] }, "grown\nnew\n"]);
});

test("an undo that cannot put a file back removes nothing, and finishes when it is run again", () => {
  const { undo, sh, turn } = setUp();
  sh("echo north > sales.csv");
  turn("t", () => sh("tar cf all.tar sales.csv; rm sales.csv"));
  const full = vi.spyOn(Copies.prototype, "read").mockImplementation(() => {
    throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  });
  onTestFinished(() => full.mockRestore());
  expect([undo("t"), sh("ls -A")]).toEqual([{ failed: ["all.tar", "sales.csv"] }, "all.tar\n"]);
  full.mockRestore();
  expect([undo("t"), sh("ls -A; cat *")]).toEqual([{}, "sales.csv\nnorth\n"]);
});

test("undo leaves a file of which no version can be stored, and does not put back a damaged one", () => {
  const { dir, root, copies, undo, sh } = setUp();
  sh("echo first > a");
  const recorder = new Recorder(copies, "t", false);
  for (const name of ["a", "b"]) recorder.willDestroy(join(root, name));
  sh("echo second > a; echo new > b");
  recorder.end();
  fs.writeFileSync(join(dir, "copies", hash("sha256", "first\n")), "fir");
  fs.mkdirSync(join(dir, "copies", hash("sha256", "new\n")));
  expect([undo("t"), sh("cat a b")]).toEqual([{ lost: ["a"], failed: ["b"] }, "second\nnew\n"]);
});

test("what changes while two turns' commands overlap is taken back only on request", () => {
  const { tracker, undo, sh } = setUp();
  tracker.begin({ id: "1", log: "slow" });
  sh("echo > early");
  tracker.begin({ id: "2", log: "quick" });
  sh("mkdir out; echo > out/either");
  tracker.end("2");
  sh("echo > late");
  tracker.end("1");
  expect([undo("quick"), undo("slow")]).toEqual([{ uncertain: ["out/either"] }, { uncertain: ["out/either"] }]);
  expect(sh("echo * */*")).toBe("out out/either\n");
  expect([undo("quick", true), sh("ls")]).toEqual([{}, ""]);
});

test.for(["command", "write", "undo"])("another process's %s makes a command's changes uncertain", (what) => {
  const { dir, root, tracker, undo, sh, turn } = setUp();
  const other = new Tracker({ dir, root });
  turn("earlier", () => sh("echo > old"));
  tracker.begin({ id: "1", log: "here" });
  other.catchUp();
  if (what === "undo") other.restore("earlier", { into: "there" });
  else {
    if (what === "write") other.willDestroy("2", "there", join(root, "theirs"), false);
    else other.begin({ id: "2", log: "there" });
    sh("echo > theirs");
    other.end("2");
  }
  tracker.end("1");
  expect(undo("here")).toEqual({ uncertain: [what === "undo" ? "old" : "theirs"] });
  if (what === "command") expect(undo("there")).toEqual({ uncertain: ["theirs"] });
});

test("commands that take turns in two processes stay certain, also when a third starts meanwhile", () => {
  const { dir, root, undo, sh, turn } = setUp();
  const other = new Tracker({ dir, root });
  turn("t1", () => sh("echo > a"));
  other.begin({ id: "2", log: "t2" });
  sh("echo > b");
  new Tracker({ dir, root }).catchUp();
  other.end("2");
  turn("t3", () => sh("echo > c"));
  expect([undo("t2"), undo("t3"), sh("ls")]).toEqual([{}, {}, "a\n"]);
});

test.for([true, false])("a job's changes are certain only while its turn goes on (it ends in it: %s)", (isInTurn) => {
  const { tracker, undo, sh, turn } = setUp();
  tracker.begin({ id: "job", log: "t", isJob: true });
  sh("echo > early");
  turn("t", () => sh("echo > beside"));
  sh("echo > late");
  tracker.end("job", isInTurn);
  expect([undo("t"), sh("ls")]).toEqual(isInTurn ? [{}, ""] : [{ uncertain: ["late"] }, "late\n"]);
});

test("a command that a kill cut off is uncertain, and the next is not", () => {
  const world = setUp();
  const { undo, sh, turn } = world;
  world.tracker.begin({ id: "1", log: "killed" });
  sh("echo > a");
  world.restart();
  turn("next", () => sh("echo > b"));
  expect([undo("next"), undo("killed"), sh("ls")]).toEqual([{}, { uncertain: ["a"] }, "a\n"]);
});

test.for([
  { ending: "ends", steps: 1, edited: ["edited"] },
  { ending: "ends", steps: 30, edited: ["edited"] },
  { ending: "is killed", steps: 1, edited: ["edited"] },
  { ending: "is killed and goes on", steps: 1, edited: ["edited"] },
  { ending: "is killed", steps: 30, edited: ["edited", "own"] },
])("work that $ending after $steps writes does not claim a later edit", ({ ending, steps, edited }) => {
  const { root, copies, undo, sh } = setUp();
  const append = (recorder: Recorder) => {
    for (const path of ["own", "edited"].map((name) => join(root, name))) {
      using _ = recorder.willChange(path, { bytes: 2, append: true });
      fs.appendFileSync(path, "x\n");
    }
  };
  let recorder = new Recorder(copies, "t", false);
  for (let step = 0; step < steps; step++) append(recorder);
  sh("echo by hand >> edited");
  if (ending.endsWith("goes on")) {
    recorder = new Recorder(copies, "t", false);
    append(recorder);
  }
  if (ending !== "is killed") recorder.end();
  expect([undo("t"), sh("ls")]).toEqual([{ uncertain: edited }, `${edited.join("\n")}\n`]);
});

test("a write that a kill cut off is its own if the file has the size that it was to have", () => {
  const { root, tracker, undo, sh, restart } = setUp();
  for (const name of ["own", "edited"]) tracker.willDestroy(name, "t", join(root, name), false, { bytes: 4 });
  sh("echo abc > own; echo by hand > edited");
  restart();
  expect([undo("t"), sh("ls")]).toEqual([{ uncertain: ["edited"] }, "edited\n"]);
});

test("appends and insertions cost about what they change, and each version comes back after pruning", async () => {
  const { dir, root, copies, tracker, undo, turn } = setUp();
  const path = join(root, "big.log");
  const versions = [noise(6 * 2 ** 20)];
  fs.writeFileSync(path, versions[0]);
  for (let step = 0; step < 10; step++) {
    const parts = [versions[step], Buffer.from(`line ${step}\n`)];
    versions.push(Buffer.concat(step % 2 ? parts : parts.toReversed()));
    turn(`t${step}`, () => fs.writeFileSync(path, versions[step + 1]));
  }
  for (const name of fs.readdirSync(join(dir, "copies"))) fs.utimesSync(join(dir, "copies", name), 0, 0);
  tracker.prune(Date.now() - 60_000);
  expect(Number(fs.readFileSync(join(dir, "used"), "utf8"))).toBeLessThan(9 * 2 ** 20);
  const first = idOf(copies.changesOf("t0")[0].before);
  expect((await readVersion(dir, first, path, 2 ** 23)).equals(versions[0])).toBe(true);
  expect(await readVersion(dir, first, path, 2 ** 20)).toBeUndefined();
  for (let step = 9; step >= 0; step--) {
    undo(`t${step}`);
    expect(fs.readFileSync(path).equals(versions[step])).toBe(true);
  }
});

test("a whole copy and a log in the format of 0.2.0 are restored", () => {
  const { dir, root, undo } = setUp();
  const [path, old] = [join(root, "a"), noise(2 ** 20)];
  const entry = (content: Buffer | string) => ({ type: "file", id: hash("sha256", content), mode: 0o644, kept: true });
  fs.writeFileSync(join(dir, "copies", entry(old).id), old);
  const notes = [
    { path, before: entry(old) },
    { path, after: entry("new") },
  ];
  fs.writeFileSync(join(dir, "logs/t"), notes.map((note) => `\n${JSON.stringify(note)}`).join(""));
  fs.writeFileSync(path, "new");
  fs.chmodSync(path, 0o644);
  expect([undo("t"), fs.readFileSync(path).equals(old)]).toEqual([{}, true]);
});
