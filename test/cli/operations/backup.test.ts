import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { describe, expect, type TestContext, test } from "vitest";
import { type Entry, readArchive, writeArchive } from "../../../src/cli/operations/backup/archive.ts";
import { backUp } from "../../../src/cli/operations/backup/back-up.ts";
import { fileEntry } from "../../../src/cli/operations/backup/gather.ts";
import { restoreBackup } from "../../../src/cli/operations/backup/restore.ts";
import type { Config } from "../../../src/config/schema.ts";
import { TEST_RESULTS } from "../../../src/core/judge/standing.ts";
import { FORMAT } from "../../../src/store/migrations.ts";
import { Setting } from "../../../src/store/settings.ts";
import type { Dialect } from "../../../src/store/store.ts";
import { configFor, contentsOf, DIALECTS, log, open } from "../../store/setup.ts";

function write(config: Config, path: string, content: string, mode = 0o644): string {
  const file = join(config.dataDir, path);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, content, { mode });
  return file;
}

/** A bot that is running, with more rows than one batch, a deleted last row, and a file in each folder. */
async function runningBot(context: TestContext, dialect: Dialect) {
  const config = await configFor(context, dialect);
  const { store } = await open(context, config);
  const memory = (_: unknown, index: number) => ({ person: "ann", kind: "note", text: `"🦉\u2028\n${index}"` });
  await store.db
    .insertInto("memories")
    .values(Array.from({ length: 451 }, memory))
    .execute();
  await store.db.deleteFrom("memories").where("id", "=", 451).execute();
  write(config, "skills/tides/SKILL.md", "About tides.");
  write(config, "attachments/ab/1.txt", "");
  write(config, `work/${"long ü ".repeat(20)}/run.sh`, "echo hello", 0o755);
  write(config, "pi/auth.json", "a login");
  const file = join(config.projectDir, "backup.tar.gz");
  const notes: string[] = [];
  return { config, file, notes, makeBackup: () => backUp(config, file, (note) => notes.push(note)) };
}

type Loaded = { header: Entry["header"]; text?: string };

/** Writes a well-formed archive beside `file`, with other entries. */
async function altered(file: string, change: (entries: Loaded[]) => Loaded[]): Promise<string> {
  const loaded: Loaded[] = [];
  for await (const { header, body } of readArchive(file)) loaded.push({ header, text: String(await buffer(body)) });
  const entries = change(loaded).map(({ header, text = "" }) => ({
    header: { ...header, size: Buffer.byteLength(text) },
    body: header.type === "file" ? Readable.from([Buffer.from(text)]) : undefined,
  }));
  const copy = `${file}.${crypto.randomUUID()}`;
  await writeArchive(copy, Readable.from(entries));
  return copy;
}

const editing = (name: string, edit: (text: string) => string) => (entries: Loaded[]) =>
  entries.map((entry) => (entry.header.name === name ? { ...entry, text: edit(entry.text ?? "") } : entry));

async function expectNothingRestored(config: Config): Promise<void> {
  expect(await contentsOf(config)).toBeUndefined();
  expect(fs.readdirSync(config.dataDir).filter((name) => !/^roundtable\.db|\.lock$/.test(name))).toEqual([]);
}

describe.for(DIALECTS)("a backup of %s", (from) => {
  test.for(DIALECTS)("is restored into %s, where new ids follow every old one", async (to, context) => {
    const { config, file, notes, makeBackup } = await runningBot(context, from);
    const target = await configFor(context, to);
    await makeBackup();
    await restoreBackup(target, file, log);

    expect(await contentsOf(target)).toEqual(await contentsOf(config));
    expect(notes).toEqual([]);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect(fs.readFileSync(join(target.dataDir, "skills/tides/SKILL.md"), "utf8")).toBe("About tides.");
    expect(fs.existsSync(join(target.dataDir, "attachments/ab/1.txt"))).toBe(true);
    expect(String(execFileSync("sh", ["-c", "./long*/run.sh"], { cwd: target.workDir }))).toBe("hello\n");
    expect(fs.existsSync(target.agentDir)).toBe(false);
    const { store } = await open(context, target);
    const added = store.db.insertInto("memories").values({ person: "", kind: "", text: "" }).returning("id");
    expect(await added.execute()).toEqual([{ id: 452 }]);
  });
});

describe.for(DIALECTS)("a restore into %s", (dialect) => {
  test("refuses a store that is in use or not empty, and takes one that only has its tables and a judge's test", async (context) => {
    const { file, makeBackup } = await runningBot(context, "sqlite");
    const target = await configFor(context, dialect);
    await makeBackup();
    const chat = await open(context, target, "chat");
    await new Setting(chat.store, `${TEST_RESULTS}local/main`).set({ passed: false });
    await expect(restoreBackup(target, file, log)).rejects.toThrow("roundtable chat is using");
    await chat.close();
    await restoreBackup(target, file, log);
    await expect(restoreBackup(target, file, log)).rejects.toThrow("is not empty");
  });

  test("keeps files that are the same, and undoes everything at one that differs", async (context) => {
    const { file, makeBackup } = await runningBot(context, "sqlite");
    const target = await configFor(context, dialect);
    await makeBackup();
    const mine = write(target, "attachments/ab/1.txt", "mine");
    await expect(restoreBackup(target, file, log)).rejects.toThrow("1.txt exists and differs");
    expect(fs.readFileSync(mine, "utf8")).toBe("mine");
    expect([await contentsOf(target), fs.existsSync(join(target.dataDir, "skills"))]).toEqual([undefined, false]);
    fs.writeFileSync(mine, "");
    await restoreBackup(target, file, log);
    expect((await contentsOf(target))?.memories).toHaveLength(450);
  });

  test("refuses a damaged or newer backup, and leaves nothing behind", async (context) => {
    const { file, makeBackup } = await runningBot(context, "sqlite");
    const target = await configFor(context, dialect);
    await makeBackup();
    const bytes = fs.readFileSync(file);
    const saved = (content: Uint8Array | string) => {
      const copy = `${file}.${crypto.randomUUID()}`;
      fs.writeFileSync(copy, content);
      return copy;
    };
    const flipped = (at: number) => saved(bytes.map((byte, index) => (index === at ? byte ^ 1 : byte)));
    const cases = [
      ...["", "plain text", bytes.subarray(0, bytes.length / 2), bytes.subarray(0, -1)].map(saved),
      flipped(bytes.length >> 1),
      flipped(bytes.length - 6),
      await altered(file, (entries) => entries.slice(1)),
      await altered(file, (entries) => entries.filter(({ header }) => header.name !== "store/turns.jsonl")),
      await altered(
        file,
        editing("store/memories.jsonl", (text) => text.slice(text.indexOf("\n") + 1)),
      ),
      await altered(
        file,
        editing("store/memories.jsonl", (text) => text.replace('"person"', '"people"')),
      ),
    ];
    for (const broken of cases) {
      await expect(restoreBackup(target, broken, log)).rejects.toThrow("is damaged, or is not a Roundtable backup");
      await expectNothingRestored(target);
    }
    const newer = await altered(
      file,
      editing("roundtable.json", () => JSON.stringify({ format: FORMAT + 1 })),
    );
    await expect(restoreBackup(target, newer, log)).rejects.toThrow("a newer release of Roundtable made this backup");
    await expectNothingRestored(target);
  });
});

test("no name or link in an archive leads outside its folder", async (context) => {
  const { file, makeBackup } = await runningBot(context, "sqlite");
  const target = await configFor(context, "sqlite");
  await makeBackup();
  const planted = (name: string): Loaded => ({ header: { name, type: "file" }, text: "planted" });
  const link = (name: string, linkname: string): Loaded => ({ header: { name, type: "symlink", linkname } });
  const additions: Loaded[][] = [
    [planted("work/../../planted")],
    [planted(join(target.projectDir, "planted"))],
    [planted("pi/auth.json")],
    [link("work/up", "..")],
    [link("work/home", target.projectDir)],
    [link("work/here", "."), link("work/up", "here/..")],
    [link("work/here", "."), planted("work/here/planted")],
    [{ header: { name: "work/hard", type: "link", linkname: "../pi/auth.json" } }],
  ];
  for (const added of additions) {
    const hostile = await altered(file, (entries) => [...entries, ...added]);
    await expect(restoreBackup(target, hostile, log)).rejects.toThrow("is damaged");
    await expectNothingRestored(target);
  }

  fs.mkdirSync(join(target.dataDir, "skills"));
  fs.symlinkSync(target.projectDir, join(target.dataDir, "skills/tides"));
  await expect(restoreBackup(target, file, log)).rejects.toThrow("tides exists and differs");
  expect(fs.readdirSync(target.projectDir).sort()).toEqual(["data", "package.json"]);
});

test("links within a folder are kept; others, and pipes, are left out with a note", async (context) => {
  const { config, file, notes, makeBackup } = await runningBot(context, "sqlite");
  fs.symlinkSync(write(config, "work/notes.txt", "notes"), join(config.workDir, "latest"));
  fs.symlinkSync("../pi/auth.json", join(config.workDir, "login"));
  execFileSync("mkfifo", [join(config.workDir, "pipe")]);
  await makeBackup();
  expect(notes).toEqual([
    expect.stringMatching(/^work\/login is left out/),
    expect.stringMatching(/^work\/pipe is left/),
  ]);
  const target = await configFor(context, "sqlite");
  await restoreBackup(target, file, log);
  expect(fs.readlinkSync(join(target.workDir, "latest"))).toBe("notes.txt");
  expect(fs.readdirSync(target.workDir)).not.toContain("login");
});

test.runIf(process.platform === "linux")(
  "a file whose name is not UTF-8 is not said to have been removed",
  async (context) => {
    const { config, notes, makeBackup } = await runningBot(context, "sqlite");
    fs.writeFileSync(Buffer.concat([Buffer.from(config.workDir), Buffer.from("/café", "latin1")]), "");
    await makeBackup();
    expect(notes).toEqual([expect.stringMatching(/^work\/caf. is left out: its name is not UTF-8/)]);
  },
);

test("a file that shrinks while it is read keeps the archive whole, with a note", async (context) => {
  const path = write(await configFor(context, "sqlite"), "work/log", "0123456789");
  const notes: string[] = [];
  for await (const { header, body } of fileEntry(path, "work/log", (note) => notes.push(note))) {
    fs.truncateSync(path, 4);
    expect([header.size, String(await buffer(body ?? Readable.from([])))]).toEqual([10, "0123\0\0\0\0\0\0"]);
  }
  expect(notes).toEqual([expect.stringContaining("work/log changed while it was read")]);
});

test("a backup never overwrites, and says so when there is no data or no folder for it", async (context) => {
  const { config, file, makeBackup } = await runningBot(context, "sqlite");
  await expect(backUp(await configFor(context, "sqlite"), file, () => {})).rejects.toThrow("nothing to back up");
  await expect(backUp(config, join(file, "below"), () => {})).rejects.toThrow("was not written");
  fs.writeFileSync(file, "precious");
  await expect(makeBackup()).rejects.toThrow("exists already");
  expect(fs.readFileSync(file, "utf8")).toBe("precious");
});
