import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { type Arg, SUBSHELL, toArg } from "./danger/args.ts";
import { inputOf, scriptsIn } from "./danger/confined.ts";
import { SENDS } from "./danger/git.ts";
import { programName, whyProgramHeld } from "./danger/programs.ts";
import type { ShellMode } from "./running/backend.ts";

const MAX_COMMAND_CHARS = 100_000;
const MOST_NESTED = 8;
/** Held programs that act on files and processes alone. */
const LOCAL = /^(rm|rmdir|unlink|shred|truncate|dd|find|xargs|tar|zip|sqlite3|kill|pkill|killall)$/;
const ABOUT_FILES =
  / (deletes (untracked )?files( with these options)?|discards .*|deletes stashed changes|deletes or overwrites a \w+)$/;
const TOO_DEEP = { reason: "the command is nested too deeply to check" };

export interface Danger {
  /** Why the command must wait for a go-ahead. */
  reason: string;
  /** The program that this is about. */
  program?: string;
  /** Some held part of it may act beyond the workspace, as a push does. */
  reachesOut?: boolean;
  /** It pushes, which cannot work without the network. */
  sends?: boolean;
  /** Every held part of it deletes or overwrites files, or work in git. */
  onlyDeletes?: boolean;
}

export interface Reading {
  /** Undefined for a command that needs no go-ahead. */
  danger?: Danger;
  /** Each program that it names, with its arguments, in the order written. */
  programs: Arg[][];
}

/**
 * Every command in the text counts, whether or not it would be reached. This guards against accidents and is not a
 * boundary: it does not look inside script files or programs.
 */
export function readCommand(command: string, mode: ShellMode): Reading {
  const programs: Arg[][] = [];
  const dangers: Danger[] = [];
  const pipedFrom = new Map<SyntaxNode, SyntaxNode | undefined>();

  function walk(node: SyntaxNode, depth: number): void {
    if (node.type === "Pipeline")
      for (const [at, each] of node.commands.entries()) pipedFrom.set(each, node.commands[at - 1]);
    if (node.type === "Command") check(node, depth);
    // Each substitution is a script of its own, whose errors do not show at the root.
    const hasErrors = node.type === "Script" && Boolean(node.errors?.length);
    const isUnparsed = "script" in node && node.script === undefined;
    if (hasErrors || isUnparsed) dangers.push({ reason: "the command cannot be parsed" });
    const isSubshell = node.type === "Subshell" || node.type === "Script";
    if (isSubshell) programs.push(SUBSHELL.begins);
    forEachChild(node, (child) => walk(child, depth));
    if (isSubshell) programs.push(SUBSHELL.ends);
  }

  function check(command: Command, depth: number): void {
    const { name, args } = command;
    if (!name) return;
    const words = [name, ...args].map(toArg);
    const reason = whyProgramHeld(words, mode, (program) => {
      programs.push(program);
      if (mode !== "sandbox") return;
      for (const script of scriptsIn(
        programName(program),
        program.slice(1),
        inputOf(command, pipedFrom.get(command)),
      )) {
        if (depth < MOST_NESTED) walk(parse(script), depth + 1);
        else dangers.push(TOO_DEEP);
      }
    });
    if (reason) dangers.push({ reason, program: words[0]?.computed ? undefined : words[0]?.text });
  }

  if (command.length > MAX_COMMAND_CHARS) return { danger: { reason: "the command is too long to check" }, programs };
  try {
    walk(parse(command), 0);
  } catch (error) {
    if (error instanceof RangeError) return { danger: TOO_DEEP, programs };
    throw error;
  }
  const reachesOut = dangers.some(({ program = "" }) => !LOCAL.test(program));
  const sends = dangers.some(({ reason }) => reason.endsWith(SENDS));
  const onlyDeletes = dangers.every(({ reason }) => ABOUT_FILES.test(reason));
  return { danger: dangers[0] && { ...dangers[0], reachesOut, sends, onlyDeletes }, programs };
}
