import { z } from "zod";
import type { Core } from "../../core/core.ts";
import { type Feature, type TurnTool, turnTool } from "../../core/feature.ts";
import { SILENCE } from "../../pi/reply-text.ts";
import { scheduleCommands } from "./commands.ts";
import { Runs } from "./runs.ts";
import { Schedules } from "./schedules.ts";
import { scheduleTools } from "./tools.ts";

const THREAD_DELETED = "Its thread has been deleted. Cancel it, and make it again in another place.";

/** Reminders and repeating jobs. A run is a turn like any other, for the person who made the schedule. */
export function schedulesFeature(core: Core): Feature {
  const schedules = new Schedules(core);
  const runs = new Runs(core, schedules);
  return {
    name: "schedules",
    tools: [...scheduleTools(core, schedules), notifyOwner(core)],
    commands: scheduleCommands(schedules, runs),
    tick: () => runs.fireDue(),
    async consider(turn) {
      const { plan, inputs } = turn;
      if (inputs[0].kind !== "schedule") return undefined;
      if (await runs.isOrphaned(turn)) plan.halt = { reason: THREAD_DELETED, shown: true };
      plan.maySkip = true;
      plan.notes.push(`This schedule is due now. If there is nothing worth saying, answer exactly ${SILENCE}`);
      return undefined;
    },
    async finish(turn, outcome) {
      if (turn.inputs[0].kind === "schedule") await runs.ended(turn, outcome);
    },
  };
}

function notifyOwner({ alerts }: Core): TurnTool {
  return turnTool({
    name: "notify_owner",
    description: "Send the owner a direct message.",
    parameters: z.object({ text: z.string().trim().min(1) }),
    run: ({ text }, { key, turn, agent, commit }) =>
      commit(async () => {
        await alerts.tell(key, `**From ${agent}**\n${text}`, turn.conversation.id);
        return "Sent. If the owner's direct messages are closed, it goes to this channel.";
      }),
  });
}
