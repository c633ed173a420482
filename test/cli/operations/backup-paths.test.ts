import { posix } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { onlyDescends, staysInside } from "../../../src/cli/operations/backup/format.ts";

const SEEDED = { seed: 7, numRuns: 500 };
const pathOf = (...steps: string[]) =>
  fc.array(fc.constantFrom(...steps), { minLength: 1, maxLength: 4 }).map((chosen) => chosen.join("/"));
const plainPath = pathOf("a", "b", "...", "..a");
const anyPath = pathOf("a", "b", "..", "..", ".", "", "a\0");

test("a path that only descends is just what it seems", async () => {
  await fc.assert(
    fc.property(anyPath, (path) => !onlyDescends(path) || posix.resolve("/root", path) === `/root/${path}`),
    SEEDED,
  );
  await fc.assert(fc.property(plainPath, onlyDescends), SEEDED);
});

test("an accepted link leads into its folder", async () => {
  const leadsInside = (path: string, target: string) =>
    `${posix.resolve("/root", posix.dirname(path), target)}/`.startsWith("/root/");
  await fc.assert(
    fc.property(plainPath, anyPath, (path, target) => !staysInside(path, target) || leadsInside(path, target)),
    SEEDED,
  );
});

test("the shortest way from one place in a folder to another is always accepted", async () => {
  await fc.assert(
    fc.property(plainPath, plainPath, (path, to) => staysInside(path, posix.relative(posix.dirname(path), to) || ".")),
    SEEDED,
  );
});

test("a link may not go up after going down, since the way down may be a link itself", () => {
  expect(staysInside("escape", "here/..")).toBe(false);
});
