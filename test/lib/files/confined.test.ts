import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Workspace } from "../../../src/lib/files/confined.ts";
import { MAX_RESULT_CHARS, page } from "../../../src/lib/files/pages.ts";
import { createProject } from "../../features/workspace/project.ts";

function setUp(redact) {
  const project = createProject();
  return { ...project, files: new Workspace(project.workDir, redact) };
}

async function expectAllRefused(files, path, problem) {
  await expect(files.read(path)).rejects.toThrow(problem);
  await expect(files.bytes(path, 100)).rejects.toThrow(problem);
  await expect(files.write(path, "x")).rejects.toThrow(problem);
  await expect(files.append(path, "x")).rejects.toThrow(problem);
  await expect(files.edit(path, [{ oldText: "private", newText: "x" }])).rejects.toThrow(problem);
}

describe("paths", () => {
  it("accepts relative and absolute paths, and makes folders", async () => {
    const { files, workDir } = setUp();
    await files.write("a/b/..c.txt", "a long first version");
    await files.write(join(workDir, "a/b/..c.txt"), "é");
    expect(await files.read("a/../a/b/..c.txt")).toBe("é");
  });

  it("works when the root is a link or does not exist yet", async () => {
    const { dir, workDir } = setUp();
    symlinkSync(workDir, join(dir, "link"));
    const files = new Workspace(join(dir, "link/new"));
    await files.write(join(dir, "link/new/a"), "one");
    expect(await files.read(join(workDir, "new/a"))).toBe("one");
  });

  it("refuses every way out, and leaves what is outside alone", async () => {
    const { files, dir, workDir } = setUp();
    symlinkSync(join(dir, ".env"), join(workDir, "file"));
    symlinkSync(dir, join(workDir, "folder"));
    for (const path of ["../../.env", join(dir, ".env"), "file", "folder/.env", "folder/new/a", "../work2/a", "~/a"]) {
      await expectAllRefused(files, path, /outside the workspace/);
    }
    expect(readFileSync(join(dir, ".env"), "utf8")).toBe("TOKEN=private-token");
    expect(existsSync(join(dir, "new"))).toBe(false);
  });

  it("follows a link that stays inside, but not one that dangles or loops", async () => {
    const { files, dir, workDir } = setUp();
    await files.write("real", "text");
    symlinkSync("real", join(workDir, "inside"));
    symlinkSync(join(dir, "planted"), join(workDir, "dangling"));
    symlinkSync("loop", join(workDir, "loop"));
    expect(await files.read("inside")).toBe("text");
    await expectAllRefused(files, "dangling", /leads nowhere/);
    await expectAllRefused(files, "dangling/a", /leads nowhere/);
    await expectAllRefused(files, "loop", /circle/);
    expect(existsSync(join(dir, "planted"))).toBe(false);
  });

  it("says what is wrong with a pipe, a folder, a bad name and a missing file", async () => {
    const { files, workDir } = setUp();
    execFileSync("mkfifo", [join(workDir, "pipe")]);
    await files.write("file", "");
    await expectAllRefused(files, "pipe", /not a regular file/);
    await expectAllRefused(files, ".", /is a folder/);
    await expectAllRefused(files, "file/a", /as if it were a folder/);
    await expectAllRefused(files, "a\0b", /not a valid path/);
    await expect(files.read("missing")).rejects.toThrow("missing does not exist");
  });
});

describe("reading", () => {
  it("pages by lines and says how to read on", async () => {
    const { files } = setUp();
    await files.write("a", "1\n2\n3\n4\n");
    expect(await files.read("a", { offset: 2, limit: 2 })).toBe("2\n3\n[Lines 2-3 of 4. Read on with offset 4.]");
    await expect(files.read("a", { offset: 5 })).rejects.toThrow("the last line is 4");
    await expect(files.read("a", { limit: 0 })).rejects.toThrow("limit must be a whole number");
  });

  it("gives the whole text back to a reader who follows the notes", async () => {
    const lines = fc.array(fc.stringMatching(/^[a-z \r]{0,8}$/), { minLength: 2 });
    const property = fc.property(lines, fc.integer({ min: 1, max: 5 }), (parts, limit) => {
      const text = parts.join("\n");
      let seen = "";
      for (let offset = 1; offset; ) {
        const [shown, next] = page(text, { offset, limit }).split(/\[Lines .* offset (\d+)\.\]/);
        seen += shown;
        offset = Number(next);
      }
      expect(seen).toBe(text);
    });
    await fc.assert(property, { seed: 1 });
  });

  it("cuts an endless line, after removing secrets", async () => {
    const { files } = setUp((text) => text.replaceAll("SECRET-VALUE", "*"));
    await files.write("a", `${"x".repeat(MAX_RESULT_CHARS - 6)}SECRET-VALUE${"x".repeat(99_000)}\nnext`);
    const shown = await files.read("a");
    expect(shown).toMatch(/x\*x{5}\n\[Line 1 is cut.*\n.*offset 2/);
    expect(shown.length).toBeLessThan(MAX_RESULT_CHARS + 200);
  });

  it("gives binary files as bytes only, up to a size", async () => {
    const { files } = setUp();
    await files.write("a", Uint8Array.of(255, 216, 1));
    await expect(files.read("a")).rejects.toThrow("binary");
    await expect(files.edit("a", [{ oldText: "a", newText: "b" }])).rejects.toThrow("binary");
    expect([...(await files.bytes("a", 3))]).toEqual([255, 216, 1]);
    await expect(files.bytes("a", 2)).rejects.toThrow("over the limit of 2");
  });
});

describe("editing", () => {
  it.each([
    ["keeps $& as text", "a long b", "long", "$& $1", "a $& $1 b"],
    ["keeps a CRLF file's line breaks", "a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"],
    ["takes a whole CRLF for a leading line break", "a\r\nb\r\n", "\nb", "", "a\r\n"],
    ["leaves mixed line breaks elsewhere alone", "a\r\nb\nc\n", "b\nc", "d", "a\r\nd\n"],
    ["keeps a byte order mark", "\uFEFFé b", "b", "c", "\uFEFFé c"],
  ])("%s", async (_, before, oldText, newText, after) => {
    const { files, workDir } = setUp();
    await files.write("a", before);
    await files.edit("a", [{ oldText, newText }]);
    expect(readFileSync(join(workDir, "a"), "utf8")).toBe(after);
  });

  it("changes nothing unless there is exactly one match", async () => {
    const { files } = setUp();
    await files.write("a", "aaa");
    await expect(files.edit("a", [{ oldText: "aa", newText: "b" }])).rejects.toThrow("more than once");
    await expect(files.edit("a", [{ oldText: "z", newText: "b" }])).rejects.toThrow("not in the file");
    await expect(files.edit("a", [{ oldText: "", newText: "b" }])).rejects.toThrow("empty");
    expect(await files.read("a")).toBe("aaa");
  });

  it("lands both of two edits made at once", async () => {
    const { files } = setUp();
    await files.write("a", "one two");
    await Promise.all([
      files.edit("a", [{ oldText: "one", newText: "1" }]),
      files.edit("a", [{ oldText: "two", newText: "2" }]),
    ]);
    expect(await files.read("a")).toBe("1 2");
  });
});

describe("writing", () => {
  it("keeps a file's permissions and the links to it", async () => {
    const { files, workDir } = setUp();
    await files.write("run.sh", "one");
    chmodSync(join(workDir, "run.sh"), 0o775);
    symlinkSync("run.sh", join(workDir, "link"));
    await files.edit("link", [{ oldText: "one", newText: "two" }]);
    await files.append("link", " three");
    expect(await files.read("run.sh")).toBe("two three");
    expect(statSync(join(workDir, "run.sh")).mode & 0o777).toBe(0o775);
  });

  it("leaves every file as it was when a write does not fit", async () => {
    const { files, workDir } = setUp();
    await files.write("full/a", "start end");
    const script = `
      import { Workspace } from ${JSON.stringify(new URL("../../../src/lib/files/confined.ts", import.meta.url))};
      const files = new Workspace(process.argv[1]), big = "x".repeat(100_000);
      const edits = [{ oldText: "start", newText: big }];
      const writes = [files.write("a", big), files.append("a", big), files.edit("a", edits), files.write("new", big)];
      for (const { reason } of await Promise.allSettled(writes)) console.log(reason?.message);`;
    // A limit on a file's size cuts a write short, as a full disk does.
    const limited = ['ulimit -f 8; exec "$0" --input-type=module -e "$1" "$2"', process.execPath, script];
    const said = execFileSync("sh", ["-c", ...limited, join(workDir, "full")], { encoding: "utf8" });
    expect(said.match(/was not changed, because there is no room/g)).toHaveLength(4);
    expect(readdirSync(join(workDir, "full"))).toEqual(["a"]);
    expect(await files.read("full/a")).toBe("start end");
  });
});
