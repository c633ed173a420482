import type { CommandValues } from "../../config/plugin.ts";
import type { ButtonHandler } from "../../core/cards.ts";
import { conversationOf } from "../../core/commands.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Speaker } from "../../lib/access.ts";
import { LEVELS } from "../../lib/levels.ts";
import { matching } from "../../lib/text/words.ts";
import { DAY } from "../../lib/time.ts";
import { receiptOf } from "./receipt.ts";
import type { UndoRequest } from "./request.ts";

const VERSIONS_KEPT = 8 * DAY;

/** Receipts, undo, redo and retry. */
export default function undo(
  core: Core<"chat" | "turns" | "workspace" | "models">,
): Feature<"plan" | "end" | "chat" | "process"> {
  const { turns, tuner, workspaces, clock } = core;

  async function enqueue(conversation: string, person: Speaker, request: UndoRequest): Promise<boolean> {
    return (await import("./ask.ts")).ask(core, conversation, person, request);
  }

  function button(verb: string, request: UndoRequest): ButtonHandler {
    return async (id, person) => {
      const turn = await turns.get(Number(id));
      if (!turn) return "That turn is not known here any more.";
      const isBusy = await enqueue(turn.conversation, person, { ...request, turn: turn.id });
      return isBusy ? progress(verb, isBusy) : undefined;
    };
  }

  async function retryWith({ model: written, level }: CommandValues): Promise<UndoRequest> {
    // At a terminal, a lone word goes to the first option.
    const model = LEVELS.some((each) => each === written) ? undefined : written?.trim();
    const picked = model ? tuner.pick(await tuner.choices(), model) : undefined;
    return {
      retry: { model: picked?.ref, level: picked?.level ?? LEVELS.find((each) => each === (level ?? written)) },
    };
  }

  return {
    name: "undo",
    inputs: { undo: { handle: async (turn) => (await import("./take-back.ts")).takeBack(core, turn) } },
    receipt: (turn, outcome) => receiptOf(core, turn, outcome),
    buttons: {
      undo: button("Undoing it", {}),
      redo: button("Redoing it", { redo: true }),
      "undo-rest": button("Taking them back", { rest: true }),
    },
    commands: [
      {
        name: "roundtable undo",
        description: "Take back the last turn here, and what it changed",
        tier: "member",
        run: async (_, at) => progress("Undoing the last turn", await enqueue(conversationOf(at).id, at.person, {})),
      },
      {
        name: "roundtable redo",
        description: "Reverse the last undo here",
        tier: "member",
        run: async (_, at) => progress("Redoing it", await enqueue(conversationOf(at).id, at.person, { redo: true })),
      },
      {
        name: "roundtable retry",
        description: "Undo the last message's work and send it again",
        tier: "member",
        options: [
          { name: "model", description: "A model for this once" },
          { name: "level", description: "A thinking level for this once", choices: [...LEVELS] },
        ],
        suggest: async (_, typed) => matching(typed, await tuner.choices()),
        run: async (values, at) =>
          progress("Trying again", await enqueue(conversationOf(at).id, at.person, await retryWith(values))),
      },
    ],
    async tidy() {
      for (const { versions } of workspaces.all()) await versions.prune(clock() - VERSIONS_KEPT);
      return false;
    },
    async close() {
      for (const { versions } of workspaces.all()) await versions.close();
    },
  };
}

function progress(verb: string, isBusy: boolean): string {
  return isBusy ? `${verb} when the running turn has ended. Stop it to have that sooner.` : `${verb} now.`;
}
