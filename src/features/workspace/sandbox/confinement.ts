import type { Server } from "node:net";
import type { ShellBackend } from "../running/backend.ts";
import type { Program } from "../running/process.ts";

/** A script for bash, and all that it is given. */
export interface Confined {
  script: string;
  env: Record<string, string>;
  /** Folders besides the system's programs. */
  readable: string[];
  /** It cannot write to the workspace. */
  readOnly?: boolean;
}

/** One operating system's way of confining a command. */
export interface Confinement {
  /** What commands know as their temporary folder. */
  tmp: string;
  /** Opens the one port through which commands can reach anything outside. */
  listen(): Promise<Server>;
  /** Without a port, the command has no way out. */
  program(confined: Confined, proxyPort?: number): Program;
  connect?: ShellBackend["connect"];
  close?(): void;
}
