import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findSkills, type Skill } from "../pi/skills.ts";
import { cut, nearest } from "../text/words.ts";

/** The SKILL.md folders in `<dataDir>/skills`, read afresh at each use so that one can be dropped in at any time. */
export class SkillLibrary {
  readonly #dir: string;

  constructor(dataDir: string) {
    this.#dir = join(dataDir, "skills");
  }

  all(): Skill[] {
    return findSkills(this.#dir).skills.sort((a, b) => a.name.localeCompare(b.name));
  }

  require(name: string): Skill {
    const { skills, problems } = findSkills(this.#dir);
    const skill = skills.find((each) => each.name === name);
    if (skill) return skill;
    const names = skills.map((each) => each.name);
    const broken = problems.length > 0 ? ` These could not be loaded: ${problems.slice(0, 5).join("; ")}` : "";
    throw new Error(
      `There is no skill "${cut(name, 64)}". Skills: ${nearest(name, names).slice(0, 30).join(", ") || "none"}.${broken}`,
    );
  }

  async write(name: string, description: string, body: string): Promise<void> {
    const path = this.all().find((skill) => skill.name === name)?.filePath ?? join(this.#dir, name, "SKILL.md");
    // A JSON string is a YAML string, so no description can add a key.
    const text = `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---\n\n${body}\n`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.new`, text);
    await rename(`${path}.new`, path);
  }

  /** A skill that is a lone file in the library has the library as its folder. */
  async remove(name: string): Promise<void> {
    const { baseDir, filePath } = this.require(name);
    await rm(baseDir === this.#dir ? filePath : baseDir, { recursive: true });
  }
}
