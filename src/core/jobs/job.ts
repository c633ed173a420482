import type { Person } from "../../lib/access.ts";
import type { Trail } from "../inbox/input.ts";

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
  trail: Trail;
  title: string;
  /** When it was asked for. */
  at: number;
  state: "waiting" | "running" | "done";
  /** Starts that ended in a crash count, and clean shutdowns do not. Only the run that raised it last may write. */
  starts: number;
}

export type JobEnding =
  | { kind: "done"; report: string }
  | { kind: "failed"; reason: string }
  | { kind: "crashed" }
  /** With `quietly`, the whole conversation was stopped, and its agent is not to be woken. */
  | { kind: "stopped"; by: string; quietly: boolean };

export interface JobKind<Own extends Job = Job> {
  name: string;
  /** How many may run at once for one conversation. */
  atOnce: number;
  /** After this many crashes it ends as `crashed`. */
  mostCrashes: number;
  /** It is never started again, so a clean shutdown counts as a crash too. */
  once?: boolean;
  /** Resolves to its report. What it throws is the reason why it failed. */
  run(job: Own, signal: AbortSignal): Promise<string>;
  /** In the transaction that ends the job, in whichever process ends it. */
  ended(job: Own, ending: JobEnding): Promise<void>;
}
