import type { Person } from "../../lib/access.ts";
import { MINUTE } from "../../lib/time.ts";
import type { ImageFile } from "../../pi/job.ts";
import type { Verdict } from "../judge/questions.ts";

/** What all the work that follows from one message has in common, through hand-offs, workers and go-aheads. */
export interface Trail {
  /** Names the message that began it. Its turns share one allowance. */
  errand: string;
  began: number;
  /** Text from the web has been read on the way. */
  untrusted?: boolean;
  /** Who is waiting for this turn's answer, the latest to ask last. */
  askedBy?: { conversation: string; agent: string }[];
  schedule?: number;
  /** Names the group round. */
  round?: string;
}

/** Text that comes with a message and is not the person's own words. */
export interface Enclosure {
  kind: "reply-to" | "forward" | "file" | "thread-start" | "note";
  label: string;
  text: string;
  /** For a file whose text is kept on disk: its id, and the length of the whole, of which `text` is the start. */
  kept?: { id: string; length: number };
}

/** Anything that starts a turn. Only a `message` is something that a person wrote. */
export interface Input {
  kind: "message" | "choice" | "request" | "answer" | "report" | "schedule" | "seat" | "new" | "compact";
  /** The person that the work is for. */
  person: Person;
  text: string;
  at: number;
  trail: Trail;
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
  /** The answer pings the person. */
  ping?: boolean;
  /** Ids of chat messages, which are numbers that grow with time. */
  message?: string;
  replyTo?: string;
  edited?: boolean;
  /** It mentions or replies to another person, and not the bot. */
  forOthers?: boolean;
  enclosures?: Enclosure[];
  images?: ImageFile[];
}

export function newTrail(errand: string, began: number): Trail {
  return { errand, began };
}

/** Whether the person has probably looked away since they asked. */
export function needsPing(trail: Trail, now: number): boolean {
  return trail.schedule !== undefined || now - trail.began > 2 * MINUTE;
}
