import { HTTPException } from "hono/http-exception";
import type { Conversation } from "../../../core/chat/conversations.ts";
import type { MessageIds } from "../../../core/local-surface.ts";
import type { StoredTurn } from "../../../core/records/turns.ts";
import type { App } from "../../../core/service.ts";
import { type Speaker, TERMINAL_PERSON } from "../../../lib/access.ts";
import type { Check } from "../../../lib/check.ts";
import type { Place } from "./views.ts";

/** What the command hands to the console. */
export interface Parts extends App {
  /** Asked each time, since the bot may only now have learned who that is. */
  owner(): Promise<Speaker>;
  ids: MessageIds;
  checks(): Promise<Check[]>;
  scripted: boolean;
}

/** One request's view of the team. Every conversation that is shown or acted on comes through it. */
export class Viewer {
  readonly app: App;
  readonly owner: Speaker;

  constructor(app: App, owner: Speaker) {
    this.app = app;
    this.owner = owner;
  }

  isOwner(person: string | null): boolean {
    return person === this.owner.id || person === TERMINAL_PERSON;
  }

  mayRead({ person }: Conversation): boolean {
    return person === null || this.isOwner(person);
  }

  async conversations(): Promise<Map<string, Conversation>> {
    const all = await this.app.core.conversations.onAnySurface();
    return new Map(all.filter((each) => this.mayRead(each)).map((each) => [each.id, each]));
  }

  async conversation(id = ""): Promise<Conversation> {
    const conversation = await this.app.core.conversations.get(id);
    if (conversation && this.mayRead(conversation)) return conversation;
    throw notFound();
  }

  async turn(id: number): Promise<{ turn: StoredTurn; conversation: Conversation }> {
    const turn = await this.app.core.turns.get(id);
    if (!turn) throw notFound();
    return { turn, conversation: await this.conversation(turn.conversation) };
  }
}

function notFound(): HTTPException {
  return new HTTPException(404, { message: "There is no such conversation or turn. Pick one under Conversations." });
}

export function placeOf({ id, kind, host, title }: Conversation): Place {
  const titles = {
    home: `#${host}`,
    direct: "Direct messages",
    board: `#${title}`,
    thread: `#${host} › ${title ?? "thread"}`,
    subagent: title ?? "",
  };
  return { id, title: titles[kind], surface: id.slice(0, id.indexOf(":")) };
}
