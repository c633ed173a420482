import { MINUTE, SECOND } from "../time.ts";

export const MB = 2 ** 20;
export const LARGEST_FILE = 25 * MB;
export const MOST_MEMORY = 560 * MB;
/** A helper that has grown past this ends with its file. */
export const MOST_KEPT = 256 * MB;
/** Enough for any ordinary photo or PDF. */
const LEAST_MEMORY = 320 * MB;
/** For a process and its helpers. A helper overshoots a little before it is killed, and the sum must stay under 800. */
const MEMORY_IN_ALL = 750 * MB;
/** Processor time, so that a busy machine reads the same files as an idle one. */
export const MOST_WORK = 30 * SECOND;
export const LONGEST_READ = 3 * MINUTE;

/** What all the helpers of a process may take together, when it takes `own` bytes itself. */
export function memoryBeside(own: number): number {
  return Math.max(LEAST_MEMORY, Math.min(MOST_MEMORY, MEMORY_IN_ALL - own));
}

export function checkSize(bytes: number): void {
  if (bytes > LARGEST_FILE) throw new Error(`it is larger than the limit of ${LARGEST_FILE / MB} MB`);
}
