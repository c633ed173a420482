import { z } from "zod";
import { COORDINATOR } from "../../config/names.ts";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { isUnattended, type TurnTool, turnTool } from "../../core/tool.ts";
import { changingTools, readingTools } from "./agent-tools.ts";
import { stopTool } from "./stop-tool.ts";
import { undoTeamChanges } from "./undo.ts";

/** The tools with which the coordinator sets the team up, and any agent looks it up or stops a teammate. */
export default function team(core: Core<"chat" | "turns" | "team" | "models">): Feature<"tools" | "end"> {
  const reading = readingTools(core);
  const forAll = [...reading, stopTool(core)];
  const forCoordinator = [...forAll, ...changingTools(core), ...archiveTools(core)];
  return {
    name: "team tools",
    tools: (attempt) =>
      isUnattended(attempt) ? reading : !attempt || attempt.agent === COORDINATOR ? forCoordinator : forAll,
    undone: ({ id }) => undoTeamChanges(core, id),
    redone: (undo) => undoTeamChanges(core, undo),
  };
}

function archiveTools({ archive, outbox, team }: Core<"chat" | "team">): TurnTool[] {
  const tool = (name: string, description: string, act: (name: string, by: string) => Promise<string>): TurnTool =>
    turnTool({
      name,
      description,
      parameters: z.object({ name: z.string() }),
      tier: "admin",
      seldom: true,
      consequential: true,
      run: (args, call) =>
        call.commit(async () => {
          const change = await act((await team.lookUp(args.name, call.person)).name, call.person.name);
          await announceChange(outbox, call, change);
          return `Done: ${change}.`;
        }),
    });
  return [
    tool("archive", "Put an agent or group away. Its work stops; nothing is deleted.", (name, by) =>
      archive.put(name, by),
    ),
    tool("unarchive", "Bring an agent or group back, with its conversation.", (name) => archive.bringBack(name)),
  ];
}
