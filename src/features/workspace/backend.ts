import type { Output } from "./output.ts";

/** What each shell mode provides. Limits, redaction and wording are the same for all, and live in shell.ts. */
export interface ShellBackend {
  /**
   * Resolves with the exit code, which means nothing after an abort. By then, what the command started has ended.
   * `readable` lists folders outside the workspace that the command may read.
   */
  run(command: string, output: Output, signal: AbortSignal, readable: string[]): Promise<number>;
  /** Frees what is kept between commands. */
  close?(): Promise<void>;
}
