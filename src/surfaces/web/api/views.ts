// What the server sends and the page shows. It imports nothing, since the page has none of Node's types.

export interface Button {
  id: string;
  label: string;
  tone?: "yes" | "no";
}

/** What a command or a button tells the owner alone. */
export interface ReplyView {
  text: string;
  buttons?: Button[];
  /** A data URI. */
  picture?: string;
}

export interface Session {
  scripted: boolean;
  commands: { name: string; description: string }[];
}

export interface Member {
  name: string;
  title: string;
  archived: boolean;
  /** Only a group has them. */
  members?: string[];
  /** The start of an agent's prompt. */
  role?: string;
}

export interface Place {
  id: string;
  title: string;
  surface: string;
}

export interface TeamView {
  agents: (Member & { model: string; level: string; state: string; queue: number; usd: number })[];
  jobs: { id: string; title: string; agent: string; state: string; at: number; place: Place }[];
  cards: { id: string; agent?: string; text: string; whole?: string; buttons: Button[]; place: Place }[];
}

export interface Message {
  key: string;
  /** A person's name, an agent's, or none for the bot itself. */
  author?: string;
  /** Whose face to show. */
  agent?: string;
  text: string;
  /** The calls of an open card that is too short for them. */
  whole?: string;
  at?: number;
  buttons?: Button[];
  files: { name: string; url: string }[];
}

export interface Exchange {
  /** Missing for what no turn has taken. */
  turn?: { id: number; state: string; tools: number; usd?: number; ms?: number };
  messages: Message[];
}

export interface ConversationView extends Place {
  host: string | null;
  exchanges: Exchange[];
  /** The `before` of the page before this one. */
  earlier?: number;
}

export type ConversationList = (Place & { host: string | null; at?: number; isBusy: boolean })[];
export type Hits = { place: Place; turn: number; speaker: string; at: number; excerpt: string }[];

export interface TurnView {
  place: Place;
  messages: Message[];
  explanation: string;
  /** What the agent was given at the start, and whenever it was steered. */
  read: string[];
  calls: { name: string; args: string; result?: string; failed?: boolean }[];
  /** A side is missing where it is not text, is too large or is no longer kept. */
  changes: { path: string; verb: string; before?: string; after?: string }[];
  canUndo: boolean;
  canRetry: boolean;
}

/** An agent's or a group's settings, as its form holds them. */
export type Fields = Record<string, string>;

export interface MemberView {
  isGroup: boolean;
  archived: boolean;
  fields: Fields;
  earlier: { prompt: string; replacedAt: number }[];
}

export interface Choices {
  models: string[];
  levels: string[];
  skills: string[];
}

export interface Amounts {
  name: string;
  calls: number;
  usd: number;
  tokensIn: number;
  tokensOut: number;
  cached: number;
}

export interface UsageView {
  day: Amounts[];
  agent: Amounts[];
  purpose: Amounts[];
  project: Amounts[];
  dailyUsd?: number;
  /** Today's. */
  caps: { key: string; of?: string; used: number; limit: number }[];
}

export interface LibraryView {
  libraryTabs: { id: string; title: string }[];
  empty: string;
  items: { title: string; text: string; buttons: Button[] }[];
}

export type FileView = { entries: { name: string; isFolder: boolean }[] } | { size: number; text?: string };

export type Checks = { name: string; ok: boolean; detail: string; fix?: string }[];
export type Unanswered = { place: Place; turn?: number; author?: string; text?: string; at?: number; reason: string }[];

/** The media type of a file that is shown in place. No other is, since HTML and SVG can hold scripts. */
export function imageType(name: string): string | undefined {
  const ending = /\.(png|jpe?g|gif|webp)$/.exec(name.toLowerCase())?.[1];
  return ending && `image/${ending.replace("jpg", "jpeg")}`;
}
