import { expect, test } from "vitest";
import { startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

test("the file tools take the arguments that other programs taught the model, and drop none", async (context) => {
  const { use } = toolUser(await startStage(context));
  await use("write", { file_path: "a.txt", contents: "red boat\nred sail\n" });
  expect(await use("write", { path: "a.txt", content: "old oar\nend\n", append: true })).toBe("Appended to a.txt.");
  expect(await use("write", { path: "a.txt", content: "x", mode: "a" })).toContain("cannot have mode");
  expect(await use("write", { path: ["a.txt", "b.txt"], content: "x" })).toContain("path must be one text");
  await use("edit", { filePath: "a.txt", old_string: "red", new_string: "blue", replace_all: true });
  await use("edit", { path: "a.txt", old_str: "old ", new_str: "" });
  const edits = [
    { old_string: "sail", new_string: "flag" },
    { oldText: "oar", newText: "mast" },
  ];
  await use("edit", { path: "a.txt", oldText: "", newText: "", edits: JSON.stringify(edits) });
  expect(await use("edit", { path: "a.txt", oldText: "mast", newText: null })).toContain("Nothing was changed");
  expect(await use("read", { target_file: "a.txt", start_line: 2, endLine: 3 })).toMatch(/^blue flag\nmast\n\[Lines/);
});
