import { macGetMandatoryDenyEntries } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { expect, it, vi } from "vitest";
import { seatbelt } from "../../../src/features/workspace/sandbox/seatbelt.ts";
import { isWithin } from "../../../src/lib/paths.ts";
import { createProject } from "./project.ts";

it("on macOS, the files that the library always locks, such as .git/config, lie outside the workspace", () => {
  const { options, workDir } = createProject();
  const { cwd } = seatbelt(options).program({ script: "git init", env: {}, readable: [] });
  using _ = vi.spyOn(process, "cwd").mockReturnValue(cwd);
  const lockedBeneath = macGetMandatoryDenyEntries().flatMap(({ anchor }) =>
    anchor === undefined ? [] : anchor || "/",
  );
  expect(lockedBeneath).not.toEqual([]);
  expect(lockedBeneath.filter((folder) => isWithin(folder, workDir))).toEqual([]);
});
