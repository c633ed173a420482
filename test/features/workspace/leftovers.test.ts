import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { deleteOlder } from "../../../src/features/workspace/leftovers.ts";
import { createProject } from "./project.ts";

it("deletes a temporary folder only when nothing in it has changed since", async () => {
  const { dir, put } = createProject();
  for (const path of ["used/deep/file", "used/other", "unused/deep/file", "last"]) put(`tmp/${path}`, "");
  const changedAt = (path) => statSync(join(dir, "tmp", path)).ctimeMs;
  const moment = changedAt("last") + 1;
  await vi.waitFor(() => {
    put("tmp/used/deep/file", "again");
    expect(changedAt("used/deep/file")).toBeGreaterThan(moment);
  });
  await deleteOlder(join(dir, "tmp"), moment);
  expect(readdirSync(join(dir, "tmp"), { recursive: true }).sort()).toEqual([
    "used",
    "used/deep",
    "used/deep/file",
    "used/other",
  ]);
});
