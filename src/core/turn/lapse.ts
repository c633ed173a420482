import type { Core } from "../core.ts";
import { note } from "../inbox/envelope.ts";
import type { Outcome, Turn } from "../records/turn.ts";

/** Leaves word of a card that was closed unanswered, for the agent to read in its next turn. */
export function noteLapse({ sessions }: Core, turn: Turn): Promise<Outcome> {
  const [{ agent, text }] = turn.inputs;
  return turn.commit(async () => {
    const [session] = await sessions.live(turn.conversation.id, agent);
    const transcript = session && (await sessions.transcript(session, turn.id));
    if (session && transcript && !transcript.visible().some(({ ofThisTurn }) => ofThisTurn)) {
      transcript.addNote(note(`This card of yours was closed with no answer, and nothing on it was done. ${text}`));
      await sessions.save(session, turn.id, transcript.unsaved());
    }
    return { kind: "skipped", answer: "", notice: `A card was closed with no answer. ${text.split("\n")[0]}` };
  });
}
