import type { Person, Speaker } from "../../lib/access.ts";
import type { Period } from "../../lib/local-time.ts";
import type { Conversation } from "./conversations.ts";

export interface Abilities {
  /** A post can change after it is shown, as a draft does. */
  edit: boolean;
  openThreads: boolean;
  /** It has channels in which nobody answers, such as the dashboard. */
  showBoards: boolean;
  /** Someone is there to answer a card. Nobody is when the input is a pipe. */
  ask: boolean;
  /** It can put a mark on a person's message. */
  react: boolean;
}

/** A message as it stands in the chat. Its id is the surface's own, and means nothing outside it. */
export interface ChatMessage {
  id: string;
  at?: number;
  author: Person;
  text: string;
}

export interface ReadMessage extends ChatMessage {
  /** The bot or one of its agents wrote it. */
  own?: boolean;
  /** A bot or a webhook did. */
  automatic?: boolean;
}

/** A channel in which people talk among themselves, or a public thread in it. */
export interface Place {
  channel: string;
  /** For a thread: the channel that it is in. */
  parent?: string;
  name: string;
}

/** A message in such a place that is not the bot's own. */
export interface Remark extends Required<ChatMessage> {
  /** Another bot or a webhook wrote it. */
  automatic: boolean;
}

/** At most 100 messages: the latest of the period, or those around one. */
export interface Range extends Period {
  limit: number;
  around?: string;
  /** Only those before the message with this id. */
  upTo?: string;
}

/** What a message says since it was edited. */
export interface Revision {
  text: string;
  forOthers?: boolean;
  /** The ids of the files that it still has. */
  attached?: string[];
}

/** What turns and features need of the place where people chat. Sending is the courier's job. */
export interface Surface {
  /** The start of its conversations' ids. */
  name: string;
  can: Abilities;
  /** Nobody but the owner can read any of its conversations. */
  ownerOnly?: boolean;
  /** A sentence or two for the prompt: what people see of an agent's Markdown here. */
  shows: string;
  /** The owner, where the surface can reach them privately. */
  owner(): Promise<Person | undefined>;
  /** The person with the tier they have now, or undefined if they have none. */
  admit(person: Person, signal?: AbortSignal): Promise<Speaker | undefined>;
  canSee(person: Speaker, conversation: Conversation): Promise<boolean>;
  /** Those whose past the person may read now, and have quoted `here`: a private one only within itself. */
  searchable(person: Speaker, conversations: Conversation[], here: Conversation): Promise<Conversation[]>;
  /** How a message has changed since it was written, asked of the chat itself: its new text, or none if it is deleted. */
  changeTo?(conversation: Conversation, message: string): Promise<{ text?: string } | undefined>;
  /** Of some messages that lie close together, those that one look at the chat shows to be as they were written. */
  unchanged?(conversation: Conversation, messages: string[]): Promise<string[]>;
  /** A channel with its public threads, each with the id of its newest message. Undefined if the bot cannot see it. */
  placesIn?(channel: string): Promise<(Place & { newest?: string })[] | undefined>;
  /** A page of a place's past, newest first. `oldest` is where the page ends, and `isLast` that no other follows. */
  pastOf?(
    channel: string,
    before?: string,
  ): Promise<{ remarks: Remark[]; newest?: string; oldest?: string; isLast: boolean }>;
  /** A link to a message, or else to its channel. */
  linkTo?(conversation: Conversation, message?: string): string | undefined;
  /** The id of the channel or thread that has this name in the chat. */
  channelNamed?(name: string): Promise<string | undefined>;
  /** Recent messages of a channel that the person can see, oldest first. Throws for any other channel. */
  read(person: Speaker, channel: string, range: Range): Promise<ReadMessage[]>;
  /** Up to `limit` messages before one, oldest first. In a thread, they begin with the message that it hangs on. */
  leadUp?(channel: string, message: string, limit: number, signal: AbortSignal): Promise<ReadMessage[]>;
  /** A channel by its name or id, in which the person may have an agent post, or answer people. Throws for any other. */
  channelFor?(person: Speaker, written: string, use: "post" | "serve"): Promise<Place>;
  /** Whether the first message was written after the second. */
  isAfter(message: string, other: string): boolean;
  /** Why the newest message in a channel started nothing, if it did not. */
  unheard(channel: string): Promise<string | undefined>;
  /** What has been written after a message, asked of the chat itself. Only for a surface whose inbox can lag behind. */
  writtenAfter?(conversation: Conversation, message: string, signal?: AbortSignal): Promise<ChatMessage[]>;
  /**
   * What has become of a message, where a change may have gone unheard, as while the bot was down. Undefined when it
   * is known to be as it was heard, or the chat cannot say.
   */
  reread?(channel: string, message: string, signal?: AbortSignal): Promise<Revision | "deleted" | undefined>;
  /** Whether a thread is known to have been deleted. Only for a surface that has threads. */
  isDeleted?(thread: Conversation): Promise<boolean>;
  /** The newest message by the bot or an agent in a channel between two times, asked of the chat itself. */
  lastOwnPost?(
    place: Pick<Conversation, "channel">,
    between: { after: number; before: number },
  ): Promise<{ id: string; at: number } | undefined>;
  /** Adds or removes the mark that a person's message waits. Where that is not allowed, it does nothing. */
  markWaiting?(channel: string, message: string, waiting: boolean): Promise<void>;
  typing(conversation: Conversation): Promise<void>;
  /** The messages that a text takes, with room left in each for a ping and a footer. */
  paginate(text: string): Promise<string[]>;
}
