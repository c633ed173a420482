import type { Person, Tier } from "../../lib/access.ts";
import type { Level } from "../../lib/levels.ts";
import { MINUTE } from "../../lib/time.ts";
import type { ImageFile } from "../../pi/tools.ts";
import type { Revision } from "../chat/surface.ts";
import type { Verdict } from "../judge/question.ts";

/** An agent that has given work to another, and where it did so. */
export interface Asker {
  conversation: string;
  agent: string;
}

/** A request is one message and all the work that follows from it. This travels with that work. Features add keys. */
export interface RequestContext {
  /** Names the message that began it. Its turns share one allowance. */
  requestId: string;
  began: number;
  /** Untrusted text has been read on the way: from the web, an event or an MCP server. */
  untrusted?: boolean;
  /** The source of all that text, while it has only one and that has a name. Set it with `distrusted`. */
  onlyFrom?: string;
  /** It has come through a session that holds untrusted text from some earlier time. */
  exposed?: boolean;
  /** Who is waiting for this turn's answer, the latest to ask last. */
  askedBy?: Asker[];
  /** Who set the work going before those, and waits for no answer from it. */
  startedBy?: Asker[];
  /** A further conversation whose links it may open. */
  linksFrom?: string;
  /** No person began it, so nobody is watching for what comes of it. */
  unwatched?: boolean;
  /** Nobody asked for an answer, so each of its turns may stay silent. */
  maySkip?: boolean;
  /** The work has no higher tier: that of a guest who began it, or of someone else who sent the message again. */
  ceiling?: Tier;
  /** The message was sent again, and these tools had run for it before. */
  alreadyCalled?: string[];
}

interface FromFile {
  /** The id of the message's own file that it was read from. */
  file?: string;
}

/** Text that comes with a message and is not the person's own words. */
export interface Enclosure extends FromFile {
  kind: "reply-to" | "forward" | "file" | "thread-start" | "note" | "result" | "record" | "output";
  label: string;
  text: string;
  /** For a file whose text is kept on disk: its id, and the length of the whole, of which `text` is the start. */
  kept?: { id: string; length: number };
}

/** A file that comes with a message. */
export interface Attachment {
  /** Names it on disk, so it has only letters, digits and dashes. */
  id: string;
  name: string;
  url: string;
  /** Where it lies on this machine, if it was uploaded here. `url` is then not used. */
  uploaded?: string;
  size: number;
  contentType: string | null;
  /** The owner sent it, so it goes in the workspace too. */
  fromOwner?: boolean;
  /** It comes from a message that was forwarded or replied to. */
  quoted?: boolean;
  /** A process is reading it, or died while it did. */
  begun?: true;
}

/** By name. A feature adds its own, and describes them under `inputs`. */
export interface InputKinds {
  /** A person wrote it. */
  message: true;
  /** A person pressed a card's button. */
  choice: true;
  /** Another agent asks for something. */
  request: true;
  /** Something happened outside the chat. Its text is untrusted, and its person stands in for where it came from. */
  event: true;
  /** A card was closed with no answer. */
  lapse: true;
  /** The bot has word for an agent, which needs no answer. */
  note: true;
  /** The conversation starts afresh. */
  new: true;
}

/** Anything that starts a turn. */
export interface Input {
  kind: keyof InputKinds;
  /** The person that the work is for. */
  person: Person;
  text: string;
  at: number;
  context: RequestContext;
  /** The agent, worker or schedule that it comes from. */
  from?: string;
  /** Who must answer, where that is settled already. */
  agent?: string;
  /** The judge's answer, where that is settled already. */
  verdict?: Verdict;
  /** The card whose button was pressed. */
  card?: string;
  /** That button was a go-ahead. */
  approves?: boolean;
  /** Its turn answers whoever waits for this earlier one. */
  answersFor?: number;
  /** It tells of the end of a command that this turn left running. */
  jobOf?: number;
  /** A model or a level for this input's turn alone. */
  once?: { model?: string; level?: Level };
  /** The answer pings the person. */
  ping?: boolean;
  /** The surface's ids of the chat message, and of the one that it replies to. */
  message?: string;
  replyTo?: string;
  /** Where the message stands. A mention that opens a thread is not in that thread. */
  channel?: string;
  edited?: boolean;
  /** What has become of the message, which `text` does not follow once a turn has taken it. */
  now?: Revision | "deleted";
  /** The id of the chat message that a retry has copied. The copy has no `message`, so that it can answer no card. */
  copyOf?: string;
  /** Some of `text` is a transcript, which may be misheard. */
  spoken?: boolean;
  /** That part of it. */
  transcript?: string;
  /** Only in rows that 0.2.0 stored: it has the waiting mark in the chat. */
  marked?: boolean;
  /** A turn took it after it had begun. */
  steers?: boolean;
  /** It mentions or replies to another person, and not the bot. */
  forOthers?: boolean;
  /** Those that are still to be read. Each then becomes an enclosure or an image. */
  files?: Attachment[];
  enclosures?: Enclosure[];
  images?: (ImageFile & FromFile)[];
  /** For the person: which files were left out, and why. */
  skipped?: string[];
}

/** Begins the key of an undo. Stop lets it wait, since people stop a turn in order to undo it. */
export const UNDO_KEY = "undo/";

export function messageKey(message: string): string {
  return `message/${message}`;
}

export function newContext(requestId: string, began: number): RequestContext {
  return { requestId, began };
}

/** A message of a guest's, or one that quotes someone without access. */
export function isUntrustedMessage({ kind, context }: Input): boolean {
  return kind === "message" && Boolean(context.untrusted);
}

/** For an input, a plan or a card. A row that housekeeping has emptied has no context. */
export function isFromGuest({ context }: { context?: RequestContext }): boolean {
  return context?.ceiling === "guest";
}

/** The context once it has read untrusted text. `source` completes "text from", for a source with tools of its own. */
export function distrusted(context: RequestContext, source?: string): RequestContext {
  const isAlone = !context.untrusted || context.onlyFrom === source;
  return { ...context, untrusted: true, onlyFrom: isAlone ? source : undefined };
}

/** A message as it stands after an edit, which leaves what was heard in its audio. */
export function revised<Message extends Input>(input: Message, now: Revision | undefined): Message {
  if (!now) return input;
  const { attached, ...words } = now;
  const isKept = ({ file }: FromFile): boolean => !file || !attached || attached.includes(file);
  return {
    ...input,
    ...words,
    text: [now.text, input.transcript].filter(Boolean).join("\n"),
    files: input.files?.filter(({ id, quoted }) => quoted || isKept({ file: id })),
    enclosures: input.enclosures?.filter(isKept),
    images: input.images?.filter(isKept),
  };
}

/** Whether the person has probably looked away since they asked. */
export function needsPing(context: RequestContext, now: number): boolean {
  return context.unwatched === true || now - context.began > 2 * MINUTE;
}
