import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const DIST = new URL("../../dist/", import.meta.url);
const STATIC_IMPORT = /(?:\bfrom|\bimport)"\.\/([\w.-]+\.js)"/g;
/** Each with a word that only its code has. */
const LIBRARIES = { "discord.js": "DiscordjsError", Pi: "appendCompaction" };

/** The large libraries that built files load with them. */
function librariesLoadedBy(pattern: string): string[] {
  const loaded = new Set(globSync(pattern, { cwd: DIST }));
  expect(loaded.size).toBeGreaterThan(0);
  let code = "";
  for (const file of loaded) {
    const text = readFileSync(new URL(file, DIST), "utf8");
    code += text;
    for (const [, next] of text.matchAll(STATIC_IMPORT)) loaded.add(next);
  }
  return Object.entries(LIBRARIES).flatMap(([name, word]) => (code.includes(word) ? name : []));
}

test("the whole program has discord.js and Pi", () => {
  expect(librariesLoadedBy("*.js")).toEqual(["discord.js", "Pi"]);
});

test.for([
  ["--help", "cli.js"],
  ["a config that imports roundtable", "index.js"],
  ["each of send, usage, backup and restore", "{send,usage,backup,restore}-????????.js"],
])("%s loads neither discord.js nor Pi", ([, pattern]) => {
  expect(librariesLoadedBy(pattern)).toEqual([]);
});
