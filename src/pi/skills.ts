import { readFile } from "node:fs/promises";
import { loadSkillsFromDir, stripFrontmatter } from "@earendil-works/pi-coding-agent";

export interface Skill {
  name: string;
  description: string;
  filePath: string;
  baseDir: string;
}

/** The SKILL.md folders under a directory, and what is wrong with those that could not be loaded. */
export function findSkills(dir: string): { skills: Skill[]; problems: string[] } {
  const { skills, diagnostics } = loadSkillsFromDir({ dir, source: "user" });
  const failed = diagnostics.filter(({ path }) => !skills.some(({ filePath }) => filePath === path));
  return { skills, problems: failed.map(({ path, message }) => `${path}: ${message.split("\n")[0]}`) };
}

export async function skillBody({ filePath }: Skill): Promise<string> {
  return stripFrontmatter(await readFile(filePath, "utf8"));
}
