import type { Author } from "../../lib/versions/versions.ts";
import type { Output } from "./output.ts";

export interface ShellCommand {
  text: string;
  /** Where it starts, as a real path. By default, the workspace. */
  cwd?: string;
  /** Without one, no versions are kept. */
  author?: Author;
  /** In the sandbox: no network and no `sandbox.env`. */
  offline?: boolean;
  /** Folders outside the workspace that it may read. */
  readable?: string[];
}

/** What each shell mode provides. Limits, redaction and wording are the same for all, and live in shell.ts. */
export interface ShellBackend {
  /** Resolves with the exit code, which means nothing after an abort. By then, what the command started has ended. */
  run(command: ShellCommand, output: Output, signal: AbortSignal): Promise<number>;
  /** Frees what is kept between commands. */
  close?(): Promise<void>;
}
