import { note } from "./inbox/envelope.ts";
import type { Sessions } from "./records/sessions.ts";
import type { Outcome, Turn } from "./records/turn.ts";

/** Leaves word of a card that was closed unanswered, for the agent to read in its next turn. */
export function noteLapse(sessions: Sessions, turn: Turn): Promise<Outcome> {
  const [{ agent, text }] = turn.inputs;
  return turn.commit(async () => {
    const opened = await sessions.open(turn, agent);
    if (opened && !opened.transcript.visible().some(({ ofThisTurn }) => ofThisTurn)) {
      const word = note(`This card of yours was closed with no answer, and nothing on it was done. ${text}`);
      await sessions.addNote(opened, turn.id, word);
    }
    return { kind: "skipped", answer: "", notice: `A card was closed with no answer. ${text.split("\n")[0]}` };
  });
}
