import { plain } from "../lib/text/fence.ts";
import { cut, small } from "../lib/text/words.ts";
import type { Call } from "./feature.ts";
import type { Outbox } from "./outbox/outbox.ts";

/** Escaped, this much still fits one message. */
const LONGEST = 900;

/** The bot's own line about a lasting change, so that none goes unseen whatever the agent then says. */
export function announceChange(outbox: Outbox, call: Call, change: string): Promise<void> {
  const text = small(plain(cut(`${call.agent} ${change}`, LONGEST)));
  return outbox.say(`change/${call.key}`, call.turn.conversation.id, { text });
}
