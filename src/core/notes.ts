// Word for an agent that is worth no turn of a model. It reads it in its next one.
import type { Clock } from "../lib/time.ts";
import { note } from "./inbox/envelope.ts";
import type { Inbox } from "./inbox/inbox.ts";
import { type Input, newContext } from "./inbox/input.ts";
import type { Sessions } from "./records/sessions.ts";
import type { Outcome, Turn } from "./records/turn.ts";

/** Through the inbox, since only a turn may write to a transcript. */
export function leaveNote(
  { inbox, clock }: { inbox: Inbox; clock: Clock },
  key: string,
  { conversation, person, agent }: Pick<Input, "person" | "agent"> & { conversation: string },
  text: string,
): Promise<void> {
  return inbox.add(key, conversation, {
    kind: "note",
    person,
    agent,
    text,
    at: clock(),
    context: newContext(key, clock()),
  });
}

export async function addNote(sessions: Sessions, turn: Turn, text = turn.inputs[0].text): Promise<Outcome> {
  await turn.commit(async () => {
    const opened = await sessions.open(turn, turn.inputs[0].agent);
    if (opened && !opened.transcript.visible().some(({ ofThisTurn }) => ofThisTurn))
      await sessions.addNote(opened, turn.id, note(text));
  });
  return { kind: "skipped", answer: "" };
}

export async function noteLapse(sessions: Sessions, turn: Turn): Promise<Outcome> {
  const [{ text }] = turn.inputs;
  const word = `This card of yours was closed with no answer, and nothing on it was done. ${text}`;
  return {
    ...(await addNote(sessions, turn, word)),
    notice: `A card was closed with no answer. ${text.split("\n")[0]}`,
  };
}
