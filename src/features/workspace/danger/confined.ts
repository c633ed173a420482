// The sandbox confines code, so running it needs no card. Shell code that stands in the command is still read.
import type { Command, SyntaxNode } from "unbash";
import { type Arg, hasOption, list, operands, quoted, toArg } from "./args.ts";
import { INTERPRETERS, SHELLS } from "./interpreters.ts";

/** They run code, or reach only the command's own processes. */
export const CONFINED = new Set([
  ...INTERPRETERS.map(([name]) => name),
  ...list("eval source . trap watch flock script kill pkill killall"),
]);

/** The shell code that a program is given in its arguments or on its standard input. */
export function scriptsIn(name: string, args: Arg[], input: string[]): string[] {
  const texts = (words: Arg[]): string[] => words.map(({ text }) => text).filter((text) => !/^\$\(.*\)$/s.test(text));
  const after = (isOption: (word: Arg) => boolean): Arg[] => {
    const at = args.findIndex(isOption);
    return at < 0 ? [] : operands(args.slice(at + 1)).slice(0, 1);
  };
  const inline = after((word) => hasOption([word], "-c --command"));
  /** Without the leading options, and the numbers that they take. */
  const rest = args.slice(args.findIndex(({ text }) => !/^(-|[\d.]+$)/.test(text)));

  if (name === "eval" || name === "watch") return [texts(rest).join(" ")];
  if (name === "trap") return texts(operands(args).slice(0, 1));
  if (name === "flock" && !hasOption(rest.slice(1, 2), "-c --command")) {
    return [
      rest
        .slice(1)
        .map(({ text, computed }) => (computed ? text : quoted(text)))
        .join(" "),
    ];
  }
  if (![...list(SHELLS), "source", ".", "flock", "script"].includes(name)) return [];
  if (inline.length > 0) return texts(inline);
  // What a script file is fed is its data.
  return operands(args).some(({ text }) => /\.\w+$/.test(text)) ? [] : input;
}

/** What the text itself shows of a command's standard input: a heredoc, or what is printed into its pipe. */
export function inputOf({ redirects }: Command, before?: SyntaxNode): string[] {
  const own = redirects.flatMap((each) => {
    if (each.type === "HereDoc") return each.body.text;
    return each.type === "HereString" ? (each.target?.value ?? []) : [];
  });
  if (before?.type !== "Command") return own;
  if (!/^(echo|printf)$/.test(before.name?.value ?? ""))
    return [...own, ...(before.name?.value === "cat" ? inputOf(before) : [])];
  const printed = before.args.map((word) => toArg(word).text).filter((text) => !/^(-[neE]+$|%)/.test(text));
  return [...own, printed.join(" ").replaceAll("\\n", "\n")];
}
