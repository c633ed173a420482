import { COORDINATOR } from "../../config/names.ts";
import type { Basics } from "../../store/basics.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Surface } from "../chat/surface.ts";
import type { Outbox } from "./outbox.ts";

interface Parts extends Pick<Basics, "calendar" | "clock"> {
  surface: Surface;
  conversations: Conversations;
  outbox: Outbox;
}

/** Messages for the owner: direct, or in a channel when their direct messages are closed. */
export class Alerts {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** A key is told once. `otherwise` defaults to the entry channel. */
  async tell(key: string, text: string, otherwise?: string): Promise<void> {
    const { surface, conversations, outbox } = this.#parts;
    const conversation = otherwise ?? (await conversations.home(COORDINATOR)).id;
    const owner = await surface.owner();
    if (!owner) return outbox.sayOnce(`alert/${key}`, conversation, { text });
    const direct = await conversations.direct(owner.id, COORDINATOR);
    await outbox.sayOnce(`alert/${key}`, direct.id, { text, fallback: { conversation, ping: owner.id } });
  }

  /** For a trouble that lasts: a key is told once a day on each surface. */
  daily(key: string, text: string): Promise<void> {
    const { surface, calendar, clock } = this.#parts;
    return this.tell(`${surface.name}/${key}/${calendar.day(clock())}`, text);
  }
}
