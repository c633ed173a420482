import { z } from "zod";
import { COORDINATOR } from "../../config/names.ts";
import type { Command } from "../../config/plugin.ts";
import type { Config } from "../../config/schema.ts";
import { announceChange, authorOf } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { type Around, SKILL_FORMAT, SKILL_NAME, SkillLibrary } from "../../core/team/skills.ts";
import type { Team } from "../../core/team/team.ts";
import { type Call, turnTool } from "../../core/tool.ts";
import { type Check, check } from "../../lib/check.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { page } from "../../lib/files/pages.ts";
import { Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { brief, count, oneLine, small } from "../../lib/text/words.ts";
import { skillBody } from "../../pi/skills.ts";

const skillName = z.string().regex(SKILL_NAME);

export async function* checks({ dataDir }: Config): AsyncGenerator<Check> {
  yield await check("skills", () => checkSkills(dataDir));
}

/** Only the names and descriptions of an agent's skills sit in its prompt. */
export default function skills(
  core: Core<"chat" | "workspace" | "team">,
): Feature<"prompt" | "tools" | "chat" | "process"> {
  const { outbox, secrets, log, team, workspaces, skills: library } = core;

  function keepingVersions(call: Call): Around {
    return (path, work) => workspaces.of(call.turn.conversation.scope).versions.replacing(authorOf(call), path, work);
  }

  const read = turnTool({
    name: "skill_read",
    description: "Load a skill's instructions, or a file in its folder.",
    parameters: z.object({ name: z.string(), file: z.string().optional(), offset: z.number().min(1).optional() }),
    tier: "member",
    readOnly: true,
    async run({ name, file, offset }, { agent, room }) {
      const skill = library.require(name);
      const isCarried = (await team.agent(agent)).skills?.includes(name);
      // The coordinator hands skills out, so it may read them all.
      if (agent !== COORDINATOR && !isCarried) {
        throw new Error(`You do not carry ${name}. The coordinator can give it to you with agent_update.`);
      }
      if (file) return new Workspace(skill.baseDir, (text) => secrets.redact(text)).read(file, { offset, room });
      const where = isCarried
        ? `[Its files are in ${skill.baseDir} (read-only), where the shell can run them.]`
        : "[The shell reaches its files only for an agent that carries it.]";
      return {
        text: `${where}\n${page(secrets.redact(await skillBody(skill)), { offset, room: room - where.length })}`,
        reminder: `The skill ${name} was loaded, and its text is no longer shown. To follow it, load it again with skill_read.`,
      };
    },
  });

  const write = turnTool({
    name: "skill_write",
    description: "Save reusable instructions as a skill, which you then carry. description says when to use it.",
    parameters: z.object({ name: skillName, description: z.string().trim().min(1).max(1024), body: z.string().min(1) }),
    tier: "admin",
    consequential: true,
    run: ({ name, description, body }, call) =>
      call.commit(() =>
        team.edit(async () => {
          const agent = await team.agent(call.agent);
          await library.write(name, oneLine(description), body, keepingVersions(call));
          await team.save({ ...agent, skills: [...new Set([...(agent.skills ?? []), name])] });
          await announceChange(outbox, call, `wrote the skill ${name}`);
          return `Saved ${name}.`;
        }),
      ),
  });

  const install = turnTool({
    name: "skill_install",
    description:
      "Install a whole skill folder, which you then carry, after a go-ahead. url is a git repository, a link to a " +
      "folder in one, or a zip: its link, its name if attached, or its workspace path.",
    parameters: z.object({ url: z.string().trim().min(1) }),
    tier: "admin",
    seldom: true,
    propose: async ({ url }, call) => (await import("./install/install.ts")).propose(core, url, call),
    run: async (_, call) => (await import("./install/install.ts")).install(core, call, keepingVersions(call)),
  });

  const remove = turnTool({
    name: "skill_delete",
    description: "Delete a skill, for all agents.",
    parameters: z.object({ name: z.string() }),
    tier: "admin",
    seldom: true,
    consequential: true,
    run: ({ name }, call) =>
      call.commit(() =>
        team.edit(async () => {
          await library.remove(name, keepingVersions(call));
          for (const agent of await team.agents()) {
            if (agent.skills?.includes(name)) {
              await team.save({ ...agent, skills: agent.skills.filter((each) => each !== name) });
            }
          }
          await announceChange(outbox, call, `deleted the skill ${name}`);
          return `Deleted ${name}.`;
        }),
      ),
  });

  return {
    name: "skills",
    tools: [read, write, install, remove],
    commands: [skillsCommand(team, library)],
    async start() {
      for (const problem of library.survey().problems) log.warn(`${problem} ${SKILL_FORMAT}`);
    },
    async prompt({ agent }) {
      const carried = library.carriedBy(await team.agent(agent));
      const lines = carried.map(({ name, description }) => `- ${name}: ${brief(description, 1024)}`);
      return lines.length > 0
        ? `Your skills. When one fits, load it with skill_read first:\n${lines.join("\n")}`
        : undefined;
    },
  };
}

/** Says how many skills there are. Throws a Problem that names each one that cannot be loaded. */
export function checkSkills(dataDir: string): string {
  const { skills, problems } = new SkillLibrary(dataDir).survey();
  if (problems.length > 0) throw new Problem(problems.join(" "), SKILL_FORMAT);
  return count(skills.length, "skill");
}

/** Where someone who has dropped a skill in sees whether it was taken. */
function skillsCommand(team: Team, library: SkillLibrary): Command {
  return {
    name: "roundtable skills",
    description: "List the skills, who carries them, and any that cannot be loaded",
    tier: "admin",
    async run(_, { person }) {
      const { skills, problems } = library.survey();
      const { agents } = await team.roster(person);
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
