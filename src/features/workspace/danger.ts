import { forEachChild, parse, type SyntaxNode } from "unbash";
import { toArg } from "./danger/args.ts";
import { SENDS } from "./danger/git.ts";
import { whyProgramHeld } from "./danger/programs.ts";

const MAX_COMMAND_CHARS = 100_000;
/** Held programs that act on files and processes alone. */
const LOCAL = /^(rm|rmdir|unlink|shred|truncate|dd|find|xargs|tar|zip|sqlite3|kill|pkill|killall)$/;

export interface Danger {
  /** Why the command must wait for a go-ahead. */
  reason: string;
  /** The program that this is about. */
  program?: string;
  /** Some held part of it may act beyond the workspace, as a push does. */
  reachesOut?: boolean;
  /** It pushes, which cannot work without the network. */
  sends?: boolean;
}

/**
 * Undefined for a shell command that needs no go-ahead. Every command in the text counts, whether or not it would be
 * reached. This guards against accidents and is not a boundary: it does not look inside script files or programs.
 * A program whose name fits `harmless` is never held.
 */
export function dangerOf(command: string, harmless?: RegExp): Danger | undefined {
  if (command.length > MAX_COMMAND_CHARS) return { reason: "the command is too long to check" };
  try {
    const all = dangersIn(parse(command), harmless);
    const reachesOut = all.some(({ program = "" }) => !LOCAL.test(program));
    return all[0] && { ...all[0], reachesOut, sends: all.some(({ reason }) => reason.endsWith(SENDS)) };
  } catch (error) {
    if (error instanceof RangeError) return { reason: "the command is nested too deeply to check" };
    throw error;
  }
}

function dangersIn(node: SyntaxNode, harmless?: RegExp, found: Danger[] = []): Danger[] {
  const own = dangerOfItself(node, harmless);
  if (own) found.push(own);
  forEachChild(node, (child) => void dangersIn(child, harmless, found));
  return found;
}

function dangerOfItself(node: SyntaxNode, harmless?: RegExp): Danger | undefined {
  if (node.type === "Command" && node.name) {
    const words = [node.name, ...node.args].map(toArg);
    const reason = whyProgramHeld(words, harmless);
    return reason ? { reason, program: words[0]?.computed ? undefined : words[0]?.text } : undefined;
  }
  // Each substitution is a script of its own, whose errors do not show at the root.
  const hasErrors = node.type === "Script" && Boolean(node.errors?.length);
  const isUnparsed = "script" in node && node.script === undefined;
  return hasErrors || isUnparsed ? { reason: "the command cannot be parsed" } : undefined;
}
