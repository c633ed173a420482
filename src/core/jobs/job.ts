import type { Person } from "../../lib/access.ts";
import type { RequestContext } from "../inbox/input.ts";

/** Work that goes on in the background, after the turn that started it. Each kind adds fields of its own. */
export interface Job {
  id: string;
  kind: string;
  /** Where it was asked for. */
  conversation: string;
  /** The conversation in which it is shown, which may be the same. */
  thread: string;
  /** The turn that started it. */
  turn?: number;
  agent: string;
  person: Person;
  context: RequestContext;
  title: string;
  /** When it was asked for. */
  at: number;
  state: "waiting" | "running" | "done";
  /** How often a process has taken it up. Only the one that did so last may end it. */
  starts: number;
}

export type JobEnding =
  | { kind: "done"; report: string }
  | { kind: "failed" | "crashed"; reason: string }
  /** With `quietly`, the whole conversation was stopped, and its agent is not to be woken. */
  | { kind: "stopped"; by: string; quietly: boolean };

export interface JobKind<Own extends Job = Job> {
  name: string;
  /** How many may run at once for one conversation. */
  atOnce: number;
  /** Runs a process, once at most, and resolves to its report. What it throws is the reason why it failed. */
  run?(job: Own, signal: AbortSignal): Promise<string>;
  /** In place of `run`: hands the work to a conversation, whose turn ends the job. It is called again after a restart. */
  begin?(job: Own): Promise<void>;
  /** In the transaction that ends the job, in whichever process ends it. */
  ended(job: Own, ending: JobEnding): Promise<void>;
}
