import type { CommandValues } from "../../config/plugin.ts";
import { conversationOf } from "../../core/commands.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { type Input, newTrail, UNDO_KEY } from "../../core/inbox/input.ts";
import type { Speaker } from "../../lib/access.ts";
import { LEVELS } from "../../lib/levels.ts";
import { matching } from "../../lib/text/words.ts";
import { DAY } from "../../lib/time.ts";
import { receiptOf, UNDO_BUTTON } from "./receipt.ts";
import { targetsOf, type UndoRequest } from "./targets.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    undo: true;
  }
  interface Input {
    undo?: UndoRequest;
  }
}

const VERSIONS_KEPT = 8 * DAY;

/** Receipts, undo and retry. */
export default function undo(core: Core): Feature {
  const { inbox, turns, tuner, versions, clock } = core;

  /** Through the inbox, so that it happens between turns. What can be refused now is. Gives whether it has to wait. */
  async function enqueue(conversation: string, person: Speaker, request: UndoRequest): Promise<boolean> {
    const isBusy = (await turns.running(conversation)).length > 0;
    if (!isBusy) await targetsOf(core, conversation, person, request);
    const key = UNDO_KEY + crypto.randomUUID();
    const { id, name } = person;
    const input: Input = { kind: "undo", person: { id, name }, text: "", at: clock(), trail: newTrail(key, clock()) };
    await inbox.add(key, conversation, { ...input, undo: request });
    return isBusy;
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
      async [UNDO_BUTTON](id, person) {
        const turn = await turns.get(Number(id));
        if (!turn) return "That turn is not known here any more.";
        const isBusy = await enqueue(turn.conversation, person, { turn: turn.id });
        return isBusy ? progress("Undoing it", isBusy) : undefined;
      },
    },
    commands: [
      {
        name: "roundtable undo",
        description: "Take back the last turn here, and what it changed",
        tier: "member",
        run: async (_, at) => progress("Undoing the last turn", await enqueue(conversationOf(at).id, at.person, {})),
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
    tidy: () => versions.prune(clock() - VERSIONS_KEPT).then(() => false),
    close: () => versions.close(),
  };
}

function progress(verb: string, isBusy: boolean): string {
  return isBusy ? `${verb} when the running turn has ended. Stop it to have that sooner.` : `${verb} now.`;
}
