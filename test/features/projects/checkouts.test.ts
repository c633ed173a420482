import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { isLost } from "../../../src/features/projects/checkouts.ts";
import { createProject } from "../workspace/project.ts";

test("a checkout that is missing is lost, and one that cannot be read is not", async () => {
  const workDir = `${createProject().dir}/checkout`;
  const core = { workspaces: { of: () => ({ workDir }) } };
  expect(await isLost(core, {})).toBe(true);
  symlinkSync(workDir, workDir);
  await expect(isLost(core, {})).rejects.toThrow("ELOOP");
});
