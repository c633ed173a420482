import { forEachChild, parse, type SyntaxNode } from "unbash";
import { toArg } from "./danger/args.ts";
import { whyProgramHeld } from "./danger/programs.ts";

const MAX_COMMAND_CHARS = 100_000;

/**
 * Why a shell command must wait for a go-ahead, or undefined if it need not. Every command in the text counts,
 * whether or not it would be reached. This guards against accidents and is not a boundary: it does not look inside
 * script files or programs. A program whose name fits `harmless` is never held.
 */
export function whyHeld(command: string, harmless?: RegExp): string | undefined {
  if (command.length > MAX_COMMAND_CHARS) return "the command is too long to check";
  try {
    return whyNodeHeld(parse(command), harmless);
  } catch (error) {
    if (error instanceof RangeError) return "the command is nested too deeply to check";
    throw error;
  }
}

function whyNodeHeld(node: SyntaxNode, harmless?: RegExp): string | undefined {
  let reason = whyHeldItself(node, harmless);
  forEachChild(node, (child) => {
    reason ??= whyNodeHeld(child, harmless);
  });
  return reason;
}

function whyHeldItself(node: SyntaxNode, harmless?: RegExp): string | undefined {
  if (node.type === "Command" && node.name) return whyProgramHeld([node.name, ...node.args].map(toArg), harmless);
  // Each substitution is a script of its own, whose errors do not show at the root.
  const hasErrors = node.type === "Script" && Boolean(node.errors?.length);
  const isUnparsed = "script" in node && node.script === undefined;
  return hasErrors || isUnparsed ? "the command cannot be parsed" : undefined;
}
