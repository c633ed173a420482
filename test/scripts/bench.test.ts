import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the benchmark loads, and names its parts when it is given an unknown one", () => {
  const { stderr } = spawnSync(process.execPath, ["bench/main.ts", "nothing"], { encoding: "utf8" });
  expect(stderr).toContain('There is no part "nothing". Choose from bare,');
});
