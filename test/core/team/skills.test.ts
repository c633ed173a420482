import { existsSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { SkillLibrary } from "../../../src/core/team/skills.ts";
import { checkSkills } from "../../../src/features/skills/feature.ts";
import { skillBody } from "../../../src/pi/skills.ts";
import { Project } from "../../support/project.ts";

const skill = (name, description = "When sailing") =>
  `---\nname: ${name}\ndescription: ${description}\n---\nReef early.\n`;

function libraryOf(files) {
  const project = new Project();
  onTestFinished(() => project.remove());
  for (const [path, content] of Object.entries(files)) project.write(`skills/${path}`, content);
  return { project, library: new SkillLibrary(project.dir) };
}

test("finds skills in nested folders and as Windows saves them, and passes over clutter", async () => {
  const { library, project } = libraryOf({
    "pack/knots/SKILL.md": skill("knots"),
    "reefing/SKILL.md": `\ufeff${skill("reefing").replaceAll("\n", "\r\n")}`,
    ".DS_Store": "",
    "README.md": "Our skills",
  });
  expect(checkSkills(project.dir)).toBe("2 skills");
  expect(await skillBody(library.require("reefing"))).toBe("Reef early.");
});

test.each([
  ["a/SKILL.md", "Reef early.", "skills/a/SKILL.md cannot be loaded: description is required."],
  ["a/SKILL.md", skill("a", "Use when: sailing"), /^skills\/a\/SKILL.md cannot be loaded: .* line 2/],
  ["a/SKILL.md", Buffer.from(`\ufeff${skill("a")}`, "utf16le"), /^skills\/a\/SKILL.md cannot be loaded/],
  ["a/SKILL.md.txt", skill("a"), "skills/a cannot be loaded: it is not a folder with a SKILL.md."],
  ["a.zip", "PK", "skills/a.zip cannot be loaded: it is not a folder with a SKILL.md."],
  ["SKILL.md", skill("a"), "skills/SKILL.md cannot be loaded: it is not a folder with a SKILL.md."],
  ["z/SKILL.md", skill("knots"), "skills/z/SKILL.md cannot be loaded: its name is taken by skills/knots/SKILL.md."],
])("names %s when it cannot be loaded, and still loads the others (case %$)", (path, content, problem) => {
  const { library, project } = libraryOf({ "knots/SKILL.md": skill("knots"), [path]: content });
  expect(library.survey()).toMatchObject({ skills: [{ name: "knots" }], problems: [expect.stringMatching(problem)] });
  expect(() => checkSkills(project.dir)).toThrow(problem);
});

test("whatever is written is read back", async () => {
  const { library } = libraryOf({});
  const piece = fc.oneof(fc.constantFrom("\n---\n", ": ", "#", '"', "name: x"), fc.string({ unit: "grapheme" }));
  const text = fc.array(piece).map((pieces) => `a${pieces.join("")}z`);
  await fc.assert(
    fc.asyncProperty(text, text, async (description, body) => {
      await library.write("123", description, body);
      expect(library.require("123").description).toBe(description);
      expect(await skillBody(library.require("123"))).toBe(body);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("writing or deleting one skill leaves the others alone", async () => {
  const { library, project } = libraryOf({ "old/SKILL.md": skill("knots"), "pack/tides/SKILL.md": skill("tides") });
  await expect(library.write("old", "Any", "Any")).rejects.toThrow("holds the skill knots");
  await expect(library.write("pack", "Any", "Any")).rejects.toThrow("holds the skill tides");
  await expect(library.remove("..")).rejects.toThrow("There is no skill");
  await library.remove("knots");
  expect(existsSync(project.path("skills/old"))).toBe(false);
  expect(library.survey().skills).toMatchObject([{ name: "tides" }]);
});

test("a skill that is edited in place or deleted by hand is seen at once", () => {
  const { project, library } = libraryOf({ "reef/SKILL.md": skill("reef") });
  expect(library.require("reef").description).toBe("When sailing");
  project.write("skills/reef/SKILL.md", skill("reef", "When it blows"));
  expect(library.require("reef").description).toBe("When it blows");
  rmSync(project.path("skills/reef/SKILL.md"));
  expect(library.survey().skills).toEqual([]);
});
