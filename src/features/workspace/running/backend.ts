import type { Socket } from "node:net";
import type { Redact } from "../../../lib/files/pages.ts";
import type { Author, Versions } from "../../../lib/versions/versions.ts";
import type { Output } from "./output.ts";

export type ShellMode = "virtual" | "sandbox" | "host";

export interface ShellOptions {
  mode: ShellMode;
  /** Created if it is missing. */
  workDir: string;
  /** What a confined command knows as /tmp. It lasts between commands, and is created if it is missing. */
  tmpDir: string;
  /** A sandboxed command's HOME is `tmpDir`, so that what programs keep there is not committed. */
  isCheckout?: boolean;
  /** The time limit of a command that is given none. */
  seconds: number;
  /** The bot's own files and folders. `workDir` may be inside one, but may not hold one. */
  hidden: readonly string[];
  /** The sandbox shows nothing of it but the workspace and the programs on the PATH. */
  projectDir: string;
  /** Further folders that sandboxed commands may read. */
  readable: readonly string[];
  /** Variables for sandboxed commands. */
  env: Readonly<Record<string, string>>;
  timeZone: string;
  redact: Redact;
  versions?: Versions;
  /** Frees what is kept between commands once none has run for this many milliseconds. */
  restsAfter?: number;
}

export interface ShellCommand {
  text: string;
  /** Where it starts, as a real path. By default, the workspace. */
  cwd?: string;
  /** Without one, no versions are kept. */
  author?: Author;
  /** In the sandbox: whose name its commits bear, unless git is told another. */
  agent?: string;
  /** In the sandbox: all the hosts that it may reach. */
  hosts?: string[];
  /** In the sandbox: it follows untrusted text, so it gets no `sandbox.env`. */
  offline?: boolean;
  /** In the sandbox: it cannot write to the workspace. */
  readOnly?: boolean;
  /** Folders outside the workspace that it may read. */
  readable?: string[];
}

/** What each shell mode provides. Limits, redaction and wording are the same for all, and live in shell.ts. */
export interface ShellBackend {
  /**
   * Resolves with the exit code, which means nothing after an abort. By then, what the command started has ended.
   * `refused` hears of each host that the command was kept from.
   */
  run(command: ShellCommand, output: Output, signal: AbortSignal, refused: (host: string) => void): Promise<number>;
  /** Where commands have a loopback of their own: a connection to a port of it, if something listens there. */
  connect?(port: number): Promise<Socket | undefined>;
  /** Frees what is kept between commands. */
  close?(): Promise<void>;
}
