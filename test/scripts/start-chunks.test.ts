import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const DIST = new URL("../../dist/", import.meta.url);
const STATIC_IMPORT = /(?:\bfrom|\bimport)"\.\/([\w.-]+\.js)"/g;

/** The stages of a start that a built file loads with it. */
function stagesLoadedBy(pattern: string): string[] {
  const loaded = new Set(globSync(pattern, { cwd: DIST }));
  for (const file of loaded) {
    for (const [, next] of readFileSync(new URL(file, DIST), "utf8").matchAll(STATIC_IMPORT)) loaded.add(next);
  }
  return [...loaded].flatMap((file) => /^(config|store|base|app|bot)-.{8}\.js$/.exec(file)?.[1] ?? []).sort();
}

test.for([
  ["--help", "cli.js", []],
  ["a config that imports roundtable", "index.js", ["config"]],
  ["send, usage, backup and restore", "{send,usage,backup,restore}-????????.js", ["config", "store"]],
])("%s loads no later stage of the start", ([, pattern, stages]) => {
  expect(stagesLoadedBy(pattern as string)).toEqual(stages);
});
