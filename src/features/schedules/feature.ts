import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { isUnattended, type TurnTool, turnTool } from "../../core/tool.ts";
import { scheduleCommands, scheduleTab } from "./commands.ts";
import { scheduler } from "./scheduler.ts";
import { Schedules } from "./schedules.ts";
import { scheduleTools } from "./tools.ts";
import { undoScheduling } from "./undo.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    schedule: true;
  }
  interface RequestContext {
    /** The schedule that began the work. */
    schedule?: number;
  }
}

const DUE = "This schedule is due now.";

/** Reminders and repeating jobs. A run is a turn like any other, for the person who made the schedule. */
export default function scheduling(
  core: Core<"chat" | "turns">,
): Feature<"plan" | "tools" | "end" | "chat" | "console" | "process"> {
  const schedules = new Schedules(core);
  const tools = [...scheduleTools(core, schedules), notifyOwner(core)];
  return {
    name: "schedules",
    tools: (attempt) => (isUnattended(attempt) ? [] : tools),
    commands: scheduleCommands(core, schedules),
    libraryTabs: [scheduleTab(schedules)],
    ...scheduler(core, schedules),
    async consider({ inputs }) {
      return inputs[0].kind === "schedule" ? { decide: () => ({ notes: [DUE] }) } : undefined;
    },
    undone: ({ id }) => undoScheduling(core, schedules, id),
    redone: (undo) => undoScheduling(core, schedules, undo),
  };
}

function notifyOwner({ alerts }: Core<"chat">): TurnTool {
  return turnTool({
    name: "notify_owner",
    description: "Send the owner a direct message.",
    parameters: z.object({ text: z.string().trim().min(1) }),
    notifies: true,
    effects: { irreversible: "A message to the owner" },
    run: ({ text }, { key, turn, agent, commit }) =>
      commit(async () => {
        await alerts.tell(key, `**From ${agent}**\n${text}`, turn.conversation.id);
        return "Sent. If the owner's direct messages are closed, it goes to this channel.";
      }),
  });
}
