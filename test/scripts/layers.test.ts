import { join } from "node:path";
import { expect, test } from "vitest";
import { importsIn, violations } from "../../scripts/layers.ts";
import { Project } from "../support/project.ts";

test.each([
  ["core/cards.ts", "features/holds/card.ts", "only app.ts names a feature"],
  ["cli/doctor/doctor.ts", "features/mcp/check.ts", "only app.ts names a feature"],
  ["features/status/why.ts", "features/groups/rounds.ts", "features do not import each other"],
  ["features/holds/card.ts", "surfaces/discord/payload.ts", "imports point down"],
  ["surfaces/discord/bot.ts", "app.ts", "imports point down"],
  ["config/schema.ts", "pi/tools.ts", "imports point down"],
  ["core/core.ts", "testing/index.ts", "only the demo"],
  ["misc/thing.ts", "lib/time.ts", "is not a layer"],
])("%s may not import %s", (from, to, rule) => {
  expect(violations([[from, to]])).toEqual([expect.stringContaining(rule)]);
});

test("type imports and imports on first use count, also in a cycle between a folder and one inside it", (context) => {
  const project = new Project();
  context.onTestFinished(() => project.remove());
  project.write("src/core/a.ts", 'import type { B } from "./turn/b.ts";');
  project.write("src/core/turn/b.ts", 'await import("../c.ts");');
  expect(violations(importsIn(join(project.dir, "src")))).toEqual([expect.stringContaining("folders in a cycle")]);
});

test("two files of one folder may not import each other", () => {
  const [a, b] = ["core/a.ts", "core/b.ts"];
  expect(violations([[a, b]])).toEqual([]);
  expect(
    violations([
      [a, b],
      [b, a],
    ]),
  ).toEqual([`files in a cycle: ${a} -> ${b} -> ${a}`]);
});
