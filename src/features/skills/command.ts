import type { Command } from "../../config/plugin.ts";
import { SKILL_FORMAT, type SkillLibrary } from "../../core/team/skills.ts";
import type { Team } from "../../core/team/team.ts";
import { plain } from "../../lib/text/fence.ts";
import { brief, small } from "../../lib/text/words.ts";

/** Where someone who has dropped a skill in sees whether it was taken. */
export function skillsCommand(team: Team, library: SkillLibrary): Command {
  return {
    name: "roundtable skills",
    description: "List the skills, who carries them, and any that cannot be loaded",
    tier: "admin",
    async run() {
      const { skills, problems } = library.survey();
      const agents = await team.agents();
      const listed = skills.map(({ name, description }) => {
        const carriers = agents.filter((agent) => agent.skills?.includes(name)).map((agent) => agent.name);
        return plain(`${name}, carried by ${carriers.join(", ") || "nobody"}: ${brief(description, 100)}`);
      });
      const warnings = problems.map((problem) => `⚠️ ${plain(problem)}`);
      if (warnings.length > 0) warnings.push(small(SKILL_FORMAT));
      return [...warnings, ...listed].join("\n") || "There are no skills. Ask an agent to write one.";
    },
  };
}
