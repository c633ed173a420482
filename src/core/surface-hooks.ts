// A feature's hooks into the chat and the console, outside any turn.
import type { IncomingMessage } from "node:http";
import type { Command, CommandContext, Menu } from "../config/plugin.ts";
import type { Speaker } from "../lib/access.ts";
import type { ButtonHandler, CardKind } from "./cards.ts";
import type { Tag } from "./chat/board.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { ChatMessage, Place, Remark } from "./chat/surface.ts";
import type { StoredTurn } from "./records/turns.ts";

export interface Invocation extends CommandContext {
  /** Undefined where no agent lives. */
  conversation?: Conversation;
  channel: string;
  /** A menu's button ran the command. */
  fromMenu?: boolean;
}

export interface HttpReply {
  status: number;
  body: string;
  headers?: Record<string, string>;
}

/** A list of things that a feature keeps, for the console's library. */
export interface LibraryTab {
  /** Its part of an address. */
  id: string;
  title: string;
  /** What to do when it has no items. */
  empty: string;
  items(person: Speaker): Promise<LibraryItem[]>;
}

export interface LibraryItem {
  title: string;
  text: string;
  /** It is as private as this conversation. */
  conversation?: string;
  /** Chat commands that act on it. */
  actions?: Menu["choices"];
}

/** Something that was said, and matches a search. */
export interface Found {
  conversation: Conversation;
  turn: number;
  speaker: string;
  at: number;
  /** The words around the match. */
  excerpt: string;
}

/** Takes one text from the owner, outside the chat. Only Discord can show one: elsewhere its command or button runs. */
export interface Form {
  /** Also the action of the buttons that open it. Their ids end in `:` and its subject. */
  name: string;
  /** The command that opens it, whose first option is the subject. */
  command: string;
  /** Nothing for a subject that it does not take. It must answer at once. */
  about(subject: string): { title: string; label: string } | undefined;
  /** Returns what the owner alone is told. Nothing may keep or show `text`. */
  submit(subject: string, text: string, invocation: Invocation): Promise<string>;
}

export interface ChatHooks {
  forms?: Form[];
  commands?: Command<Invocation>[];
  /** By the action in a button's id. */
  buttons?: Record<string, ButtonHandler>;
  cards?: CardKind[];
  /** Another bot, or a webhook, has posted in a conversation. It may be called again for the same post. */
  overheard?(conversation: Conversation, post: Required<ChatMessage>): Promise<void>;
  /** Something has been written or edited in a place that `history.channels` lists. It may be told of twice. */
  remarked?(place: Place, remark: Remark): Promise<void>;
  /** A person has edited their message. Without `text`, a message has been deleted, whoever wrote it. */
  revised?(message: string, text?: string): Promise<void>;
  /** Someone has put this tag on a post of the task board. The chat does not say who. */
  retagged?(post: Conversation, tag: Tag): Promise<void>;
  /** Answers a request to `http.port`, if its path is the feature's. */
  serve?(request: IncomingMessage): Promise<HttpReply | undefined>;
}

export interface ConsoleHooks {
  libraryTabs?: LibraryTab[];
  /** What was said in the conversations that `mayRead` accepts, best first. */
  search?(query: string, limit: number, mayRead: (conversation: Conversation) => boolean): Promise<Found[]>;
  /** How a turn went, as Markdown. */
  explain?(turn: StoredTurn): string;
}
