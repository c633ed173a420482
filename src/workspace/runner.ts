import { extname } from "node:path";
import type { Output } from "./output.ts";

/** What each shell mode provides. Limits, redaction and wording are the same for all, and live in shell.ts. */
export interface Runner {
  /** Resolves with the exit code, which means nothing after an abort. By then, what the command started has ended. */
  run(command: string, output: Output, signal: AbortSignal): Promise<number>;
  /** Frees what is kept between commands. */
  close?(): Promise<void>;
}

/** The chosen shell cannot run commands on this machine. */
export class ShellUnavailableError extends Error {
  readonly detail: string;
  readonly fix: string;

  constructor(detail: string, fix: string, options?: ErrorOptions) {
    super(`${detail}\n${fix}`, options);
    this.detail = detail;
    this.fix = fix;
  }
}

/** A worker's file lies beside this one, as TypeScript in the source tree and as JavaScript once built. */
export function workerFile(name: string): URL {
  return new URL(`./${name}.worker${extname(import.meta.url)}`, import.meta.url);
}
