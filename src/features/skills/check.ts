import { SKILL_FORMAT, SkillLibrary } from "../../core/team/skills.ts";
import { Problem } from "../../lib/problem.ts";
import { count } from "../../lib/text/words.ts";

/** Says how many skills there are. Throws a Problem that names each one that cannot be loaded. */
export function checkSkills(dataDir: string): string {
  const { skills, problems } = new SkillLibrary(dataDir).survey();
  if (problems.length > 0) throw new Problem(problems.join(" "), SKILL_FORMAT);
  return count(skills.length, "skill");
}
