import type { Core } from "../../core/core.ts";
import { type Input, newContext, UNDO_KEY } from "../../core/inbox/input.ts";
import type { Speaker } from "../../lib/access.ts";
import { aimOf } from "./aim.ts";
import type { UndoRequest } from "./request.ts";
import { requireOwn, targetsOf } from "./targets.ts";

const IN_A_CHECKOUT =
  "Nothing can be undone here, since git keeps this task's files. Tell its agent what to take back.";

/** Through the inbox, so that it happens between turns. What can be refused now is. Gives whether it has to wait. */
export function ask(
  core: Core<"chat" | "turns">,
  conversation: string,
  person: Speaker,
  asked: UndoRequest,
): Promise<boolean> {
  const { store, turns, inbox, clock } = core;
  return store.transaction(async () => {
    await turns.lock(conversation);
    if ((await core.conversations.scopeOf(conversation)).repository) throw new Error(IN_A_CHECKOUT);
    const request = asked.turn ? asked : { ...asked, ...(await aimOf(core, conversation, person, asked)) };
    const [running] = await turns.running(conversation);
    if (!request.row) {
      if (running && running.id === request.turn) requireOwn(person, [running]);
      else await targetsOf(core, person, request);
    }
    const key = UNDO_KEY + crypto.randomUUID();
    const { id, name } = person;
    const input: Input = {
      kind: "undo",
      person: { id, name },
      text: "",
      at: clock(),
      context: newContext(key, clock()),
    };
    await inbox.add(key, conversation, { ...input, undo: request });
    return running !== undefined;
  });
}
