import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { loadSkillsFromDir, stripFrontmatter } from "@earendil-works/pi-coding-agent";

export interface Skill {
  name: string;
  description: string;
  filePath: string;
  baseDir: string;
}

/** What is wrong with a file or folder, in a few words. */
export interface Fault {
  path: string;
  reason: string;
}

/** The SKILL.md folders at or under a directory, and those that could not be loaded. */
export function findSkills(dir: string): { skills: Skill[]; faults: Fault[] } {
  const found = loadSkillsFromDir({ dir, source: "user" });
  // Pi also takes other Markdown files for skills, which then have no folder of their own.
  const skills = found.skills.filter(({ filePath }) => basename(filePath) === "SKILL.md");
  const failed = found.diagnostics.filter(({ path }) => !found.skills.some(({ filePath }) => filePath === path));
  // A YAML error goes on to quote the line.
  const faults = failed.map(({ path = dir, message }) => ({ path, reason: message.replace(/:?\n.*/s, "") }));
  return { skills, faults };
}

export async function skillBody({ filePath }: Skill): Promise<string> {
  return stripFrontmatter(await readFile(filePath, "utf8"));
}
