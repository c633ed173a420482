import { existsSync, readdirSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { writeWhole } from "../../lib/files/write-whole.ts";
import { unlessThrown } from "../../lib/problem.ts";
import { cut, nearest } from "../../lib/text/words.ts";
import { type Fault, findSkills, type Skill } from "../../pi/skills.ts";

export const SKILL_FORMAT =
  "A skill is a folder with a SKILL.md in UTF-8, which opens with name and description between two --- lines. Put a description that holds a colon in quotes.";

export const SKILL_NAME = /^[a-z0-9][a-z0-9-]{0,63}$/;

const NOT_MEANT_AS_SKILL = /^(\.|readme|license|node_modules$|desktop\.ini$|__macosx$)/i;

/** Runs work that replaces or deletes what is at a path, so that a version of it can be kept first. */
export type Around = (path: string, work: () => Promise<void>) => Promise<void>;

const plainly: Around = (_, work) => work();

/** The SKILL.md folders in `<dataDir>/skills`, read afresh at each use so that one can be dropped in at any time. */
export class SkillLibrary {
  readonly #dir: string;
  readonly #packaged: Skill[];
  /** By folder, until its SKILL.md changes. Parsing all again would slow every turn of an agent that carries one. */
  readonly #parsed = new Map<string, { stamp: string; found: ReturnType<typeof findSkills> }>();

  /** `packaged` come with extensions. One in the folder outranks them. */
  constructor(dataDir: string, packaged: Skill[] = []) {
    this.#packaged = packaged;
    this.#dir = join(dataDir, "skills");
  }

  /** The skills by name, and a line for everything else that was dropped in. */
  survey(): { skills: Skill[]; problems: string[] } {
    const entries = existsSync(this.#dir) ? readdirSync(this.#dir).sort() : [];
    const skills = new Map<string, Skill>();
    const faults: Fault[] = [];
    // One entry at a time, because Pi is silent about one that holds no skill.
    for (const entry of entries) {
      const path = join(this.#dir, entry);
      const found = entry.startsWith(".") ? { skills: [], faults: [] } : this.#find(path);
      faults.push(...found.faults);
      if (found.skills.length + found.faults.length === 0 && !NOT_MEANT_AS_SKILL.test(entry)) {
        faults.push({ path, reason: "it is not a folder with a SKILL.md" });
      }
      for (const skill of found.skills) {
        const first = skills.get(skill.name);
        if (first) faults.push({ path: skill.filePath, reason: `its name is taken by ${this.#show(first.filePath)}` });
        else skills.set(skill.name, skill);
      }
    }
    for (const skill of this.#packaged) if (!skills.has(skill.name)) skills.set(skill.name, skill);
    return {
      skills: [...skills.values()].sort((a, b) => a.name.localeCompare(b.name)),
      problems: faults.map(({ path, reason }) => `${this.#show(path)} cannot be loaded: ${reason}.`),
    };
  }

  carriedBy({ skills: names = [] }: { skills?: string[] }): Skill[] {
    return names.length > 0 ? this.survey().skills.filter(({ name }) => names.includes(name)) : [];
  }

  require(name: string): Skill {
    const { skills, problems } = this.survey();
    const skill = skills.find((each) => each.name === name);
    if (skill) return skill;
    const names = skills.map((each) => each.name);
    const others = nearest(name, names).slice(0, 30).join(", ") || "none";
    throw new Error([`There is no skill "${cut(name, 64)}". Skills: ${others}.`, ...problems.slice(0, 5)].join("\n"));
  }

  /** The folder that a skill has, or is to have. Throws if that holds another. */
  placeFor(name: string): string {
    const skills = this.survey().skills.filter((skill) => !this.#packaged.includes(skill));
    const path = skills.find((skill) => skill.name === name)?.filePath ?? join(this.#dir, name, "SKILL.md");
    // Its own SKILL.md would replace, or hide, any other skill in that folder.
    const other = skills.find((skill) => skill.name !== name && skill.filePath.startsWith(join(dirname(path), "/")));
    if (other) throw new Error(`The folder ${name} holds the skill ${other.name}. Choose another name.`);
    return dirname(path);
  }

  async write(name: string, description: string, body: string, around: Around = plainly): Promise<void> {
    const path = join(this.placeFor(name), "SKILL.md");
    // A JSON string is a YAML string, so no description can add a key.
    const text = `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---\n\n${body}\n`;
    await around(path, () => writeWhole(path, text));
  }

  async remove(name: string, around: Around = plainly): Promise<void> {
    const skill = this.require(name);
    if (this.#packaged.includes(skill)) throw new Error(`${name} comes with an extension, so it cannot be deleted.`);
    const { baseDir } = skill;
    await around(baseDir, () => rm(baseDir, { recursive: true }));
  }

  #find(folder: string): ReturnType<typeof findSkills> {
    const stats = unlessThrown(() => statSync(join(folder, "SKILL.md")));
    const stamp = stats && `${stats.ino}/${stats.size}/${stats.ctimeMs}`;
    const known = this.#parsed.get(folder);
    if (known && known.stamp === stamp) return known.found;
    const found = findSkills(folder);
    if (stamp && found.skills[0]?.baseDir === folder) this.#parsed.set(folder, { stamp, found });
    return found;
  }

  #show(path: string): string {
    return relative(dirname(this.#dir), path);
  }
}
