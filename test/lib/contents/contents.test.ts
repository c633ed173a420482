import { ChildProcess } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import Vips from "wasm-vips";
import { contentsOf } from "../../../src/lib/contents/contents.ts";
import { dismissHelpers } from "../../../src/lib/contents/helpers.ts";
import { blankPng, pdf, png } from "../../support/samples.ts";

const folder = mkdtempSync(join(tmpdir(), "roundtable-contents-"));
afterAll(() => rmSync(folder, { recursive: true }));
// Helpers get the memory that the bot leaves, and this process has run other tests.
beforeEach(() => {
  const rss = vi.spyOn(process.memoryUsage, "rss").mockReturnValue(150 * 2 ** 20);
  return () => rss.mockRestore();
});
const vips = await Vips({ dynamicLibraries: [] });

function read(data: Uint8Array | string, contentType = "", reading = {}) {
  const path = join(folder, crypto.randomUUID());
  writeFileSync(path, data);
  return contentsOf({ path, name: "file", contentType }, reading);
}

const PRICE = "Größe 5 €";
const utf16 = () => Buffer.from(`\ufeff${PRICE}`, "utf16le");
const cp1252 = Buffer.from("Größe 5 \x80", "latin1");

test.each([
  ["UTF-8 with a byte order mark", `\ufeff${PRICE}`, "UTF-8-SIG", PRICE],
  ["UTF-8 under a wrong label", PRICE, "windows-1251", PRICE],
  ["UTF-16", utf16(), "ascii", PRICE],
  ["big-endian UTF-16", utf16().swap16(), "", PRICE],
  ["Shift_JIS that is labelled so", Buffer.from("938c8b9e", "hex"), "SHIFT_JIS", "東京"],
  ["a text that speaks of PDFs", "They start with %PDF-1.4", "", "They start with %PDF-1.4"],
  ["a log with a hole", `${"up\n".repeat(3000)}\0\0down`, "", `${"up\n".repeat(3000)}down`],
  ["an empty file", "", "", ""],
])("reads %s", async (_, data, charset, text) => {
  expect(await read(data, `text/plain; charset=${charset}`)).toEqual({ kind: "text", text });
});

test.each(["utf-8", "MacRoman"])(
  "reads other text labelled %s as Windows-1252, and says that it guessed",
  async (charset) => {
    const caveat = expect.stringMatching(/encoding.*Windows-1252/);
    expect(await read(cp1252, `text/plain; charset=${charset}`)).toEqual({ kind: "text", text: PRICE, caveat });
  },
);

test.each([
  ["ID3\x04\0\0", "", "mp3"],
  ["RIFF\0\0\0\0WAVEfmt ", "", "wav"],
  ["fLaC\0", "", "flac"],
  ["\0\0\0 ftypisom", "audio/mp4", "m4a"],
])("knows audio that starts with %j", async (head, label, format) => {
  expect(await read(head, label)).toEqual({ kind: "audio", format });
});

test("a text of megabytes comes back whole", async () => {
  const text = PRICE.repeat(300_000);
  expect(await read(text)).toEqual({ kind: "text", text });
  expect(await read(Buffer.from(`\ufeff${text}`, "utf16le"))).toEqual({ kind: "text", text });
});

test.each([
  ["a film", () => "\0\0\0 ftypisom", /type cannot be read/],
  ["a program", () => "\x7fELF\0\0", /type cannot be read/],
  ["an archive that breaks off", () => "PK\x03\x04\0\0", /damaged/],
  ["an image that breaks off", () => png(900, 900).subarray(0, 500), /damaged/],
  ["a damaged PDF", () => "%PDF-1.4 no more", /damaged/],
  ["too many pixels", () => blankPng(20_000), /400 megapixels, and the limit is 250/],
  ["too many pages", () => pdf(...Array(5001).fill("")), /5,001 pages, and the limit is 5,000/],
  [
    "an endless page",
    () => pdf("a", Array.from({ length: 30_000 }, (_, n) => `the tide rises to ${n}) ' (`).join("")),
    /page 2 .* 500,000 characters/,
  ],
  ["what needs too much memory", () => blankPng(15_000, { interlaced: true }), /limit of \d+ MB of memory/],
])("says why it cannot read %s", async (_, data, reason) => {
  await expect(read(data())).rejects.toThrow(reason);
});

test.each([
  [".jpg", "image/jpeg", [20, 40]],
  [".webp", "image/png", [20, 40]],
  [".gif", "image/png", [40, 20]],
])("a %s comes back as %s, upright and without metadata", async (suffix, mimeType, size) => {
  const onItsSide = vips.Image.black(40, 20, { bands: 3 })
    .add([200, 30, 30])
    .cast("uchar")
    .copy({ interpretation: "srgb" });
  onItsSide.setInt("orientation", 6);
  const contents = await read(onItsSide.writeToBuffer(suffix));
  expect(contents).toMatchObject({ kind: "image", mimeType });
  const image = vips.Image.newFromBuffer(contents.bytes);
  expect([image.width, image.height]).toEqual(size);
  expect(image.getpoint(5, 5)[0]).toBeCloseTo(200, -1);
  expect(image.getTypeof("exif-data")).toBe(0);
});

test("a slow file keeps no other waiting, and can be stopped", async () => {
  const stop = new AbortController();
  const slow = read(pdf(...Array(5000).fill("the tide) ' (".repeat(100))), "", { signal: stop.signal });
  expect(await read(pdf("Low water"))).toEqual({ kind: "text", text: "[Page 1]\nLow water" });
  stop.abort(new Error("Stopped"));
  await expect(slow).rejects.toThrow("Stopped");
});

test("a helper is used again only for its own scope, and not after a failure or its death", async () => {
  const spawn = vi.spyOn(ChildProcess.prototype, "spawn");
  onTestFinished(() => spawn.mockRestore());
  onTestFinished(dismissHelpers);
  const helpersAfter = async (text: string, scope?: string) => {
    const contents = await read(text ? pdf(text) : "%PDF-1.4 no more", "", { scope }).catch(() => ({ text: "" }));
    expect(contents).toMatchObject({ text: text && `[Page 1]\n${text}` });
    return spawn.mock.contexts.length;
  };
  expect([await helpersAfter("One", "a"), await helpersAfter("Two", "a")]).toEqual([1, 1]);
  expect([await helpersAfter("Three", "b"), await helpersAfter("", "b")]).toEqual([2, 2]);
  expect([await helpersAfter("Four"), await helpersAfter("Five"), await helpersAfter("Six", "b")]).toEqual([3, 4, 5]);
  const last = spawn.mock.contexts.at(-1);
  expect(spawn.mock.contexts.filter(({ signalCode }) => !signalCode)).toEqual([last]);
  await new Promise((closed) => last.on("close", closed).kill());
  expect(await helpersAfter("Seven", "b")).toBe(6);
});
