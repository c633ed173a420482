import * as fc from "fast-check";
import { expect, it } from "vitest";
import { tierOfTool } from "../../../src/config/tool-tiers.ts";
import { couldReach, isAllowed, isListed, tierOfMcpTool } from "../../../src/features/mcp/rules.ts";
import { reaches, TIERS } from "../../../src/lib/access.ts";

it("starts a server for exactly the tiers that toolTiers lets reach some tool of it", async () => {
  const tools = ["get", "get_all", "get_one", "put", "other"].map((name) => `mcp__my_s__${name}`);
  const patterns = ["*", "mcp__*", "mcp__my_s__*", "mcp__my_s__get*", "mcp__my_s__put", "mcp__my_s2__*", "bash"];
  const tier = fc.constantFrom(...TIERS);
  await fc.assert(
    fc.property(tier, fc.dictionary(fc.constantFrom(...patterns), tier), (own, toolTiers) => {
      const reachable = tools.some((name) => reaches(own, tierOfTool({ name }, toolTiers)));
      expect(couldReach(own, "my-s", toolTiers)).toBe(reachable);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each([
  ["add-note", true],
  ["add_note", true],
  ["add*", true],
  ["*", true],
  ["mcp__my_s__add_note", true],
  ["mcp__my-s__add-*", true],
  ["add", false],
  ["note*", false],
  ["m*", false],
  ["mcp__other__*", false],
])("reads %s in allow as %s for the tool add-note", (pattern, allowed) => {
  expect(isAllowed({ name: "mcp__my_s__add_note", original: "add-note" }, "my-s", [pattern])).toBe(allowed);
});

it.each([
  ["mcp__my-s__add-note", true],
  ["mcp__my_s__add-note", true],
  ["mcp__my-s__*", true],
  ["mcp__my-*", true],
  ["mcp__my-s__add", false],
  ["mcp__my-s2__*", false],
])(
  "reads %s in hold and toolTiers as %s for the tool add-note, with or without a hash in its name",
  (pattern, fits) => {
    for (const name of ["mcp__my_s__add_note", "mcp__my_s__add_note_0a1b2c3d"]) {
      const tool = { name, original: "add-note" };
      expect(isListed(tool, "my-s", [pattern])).toBe(fits);
      expect(tierOfMcpTool(tool, "my-s", { "mcp__*": "member", [pattern]: "admin" })).toBe(fits ? "admin" : "member");
    }
  },
);
