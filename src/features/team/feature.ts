import { COORDINATOR } from "../../config/names.ts";
import type { Archive } from "../../core/archive.ts";
import type { Feature } from "../../core/feature.ts";
import { archivedReason, mayUse } from "../../core/team/rules.ts";
import { type AgentToolParts, changingTools, readingTools } from "./agent-tools.ts";
import { promptFor } from "./prompt.ts";

export function teamFeature(parts: AgentToolParts, archive: Archive): Feature {
  const { team } = parts;
  const forAll = readingTools(parts);
  const forCoordinator = [...forAll, ...changingTools(parts), ...archive.tools];
  return {
    name: "team",
    tools: ({ agent }) => (agent === COORDINATOR ? forCoordinator : forAll),
    async prompt({ agent }) {
      const { agents, groups } = await team.roster();
      return promptFor(await team.agent(agent), agents, groups);
    },
    async permits(seat) {
      const agent = await team.agent(seat.agent);
      return (tool) => mayUse(agent, tool.name);
    },
    async consider({ conversation, plan, inputs }) {
      for (const name of new Set([conversation.host, plan.agent])) {
        if (!name || !(await team.find(name))?.archived) continue;
        plan.halt = { reason: archivedReason(name), shown: inputs[0].kind === "choice" };
      }
      return undefined;
    },
  };
}
