import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { scheduleCommands, scheduleTab } from "./commands.ts";
import { Scheduler } from "./scheduler.ts";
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
const THREAD_DELETED = "Its thread has been deleted. Cancel it, and make it again in another place.";

/** Reminders and repeating jobs. A run is a turn like any other, for the person who made the schedule. */
export default function scheduling(
  core: Core<"chat" | "turns">,
): Feature<"plan" | "tools" | "end" | "chat" | "console" | "process"> {
  const schedules = new Schedules(core);
  const scheduler = new Scheduler(core, schedules);
  return {
    name: "schedules",
    tools: [...scheduleTools(core, schedules), notifyOwner(core)],
    commands: scheduleCommands(schedules, scheduler),
    libraryTabs: [scheduleTab(schedules)],
    tick: () => scheduler.fireDue(),
    async consider({ inputs }) {
      return inputs[0].kind === "schedule" ? { decide: () => ({ notes: [DUE] }) } : undefined;
    },
    async veto(turn) {
      const isOrphaned = turn.inputs[0].kind === "schedule" && (await scheduler.isOrphaned(turn));
      return isOrphaned ? { reason: THREAD_DELETED, shown: true } : undefined;
    },
    setAside: (conversation, postedAt) => scheduler.skipUntil(conversation, postedAt),
    undone: ({ id }) => undoScheduling(core, schedules, id),
    redone: (undo) => undoScheduling(core, schedules, undo),
    async finish(turn, outcome) {
      if (turn.inputs[0].kind === "schedule") await scheduler.ended(turn, outcome);
    },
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
