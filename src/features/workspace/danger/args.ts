import type { CommandArgument, WordPart } from "unbash";

/** One word of a command. */
export interface Arg {
  /** The word without its quoting. Expansions stay as they were written. */
  text: string;
  /** Whether the shell changes the word before the program gets it. */
  computed: boolean;
}

/**
 * Decides on a program's arguments. A reason names only what our tables name, never the command's own text, so it
 * is safe to show. `inner` decides on a command that the program would run in turn.
 */
export type Rule = (args: Arg[], inner: (words: Arg[]) => string | undefined) => string | undefined;

export const UNREADABLE = "runs code that cannot be checked beforehand";

/** Stands for words that a program gets from elsewhere, as from `xargs`. */
export const UNKNOWN_ARG: Arg = { text: "$unknown", computed: true };

/** In a list of programs, these enclose those whose `cd` does not outlast them. */
export const SUBSHELL: Record<"begins" | "ends", Arg[]> = { begins: [], ends: [] };

export function toArg(word: CommandArgument): Arg {
  if (word.type === "Assignment") return { text: word.text, computed: false };
  return { text: word.value, computed: !(word.parts ?? []).every(isLiteral) };
}

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isLiteral);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

/** The text as one word of a command. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Turns a space-separated table cell into a list. */
export function list(names: string): string[] {
  return names.split(/\s+/).filter(Boolean);
}

/** Gives each of several space-separated names the same rule. */
export function each(names: string, rule: (name: string) => Rule): [string, Rule][] {
  return list(names).map((name) => [name, rule(name)]);
}

/** Whether one of the options is given: short ones also in a cluster (`-fd`), long ones also shortened (`--har`). */
export function hasOption(args: Arg[], options: string): boolean {
  return list(options).some((option) => args.some(({ text }) => spellsOption(text, option)));
}

function spellsOption(text: string, option: string): boolean {
  if (option.startsWith("--")) return /^--[^=]/.test(text) && option.startsWith(text.replace(/=.*/s, ""));
  return /^-([a-z0-9]+)/i.exec(text)?.[1]?.includes(option.slice(1)) ?? false;
}

/** Whether a computed word might turn out to be any option. Paths and the values of named options cannot. */
export function mayBeOption({ text, computed }: Arg): boolean {
  return computed && /^[-$`{]/.test(text) && !/^--[\w-]+=|^\$\{?\w+\}?\//.test(text);
}

export function operands(args: Arg[]): Arg[] {
  return args.filter(({ text }) => !text.startsWith("-"));
}

/** A program that is held whatever its arguments. */
export function always(effect: string): (name: string) => Rule {
  return (name) => () => `${name} ${effect}`;
}

/** A program that is held with one of these options, or with a word that might be one. */
export function withOption(options: string, effect: string): (name: string) => Rule {
  return (name) => (args) => {
    const given = list(options).find((option) => hasOption(args, option));
    if (given) return `${name} ${given} ${effect}`;
    return args.some(mayBeOption) ? `${name} has an option that is only known when it runs` : undefined;
  };
}

/** A program that is held when one of these verbs is among its first `depth` operands, or its verb is computed. */
export function withVerb(verbs: string, effect: string, depth = 1): (name: string) => Rule {
  return (name) => (args) => {
    const words = operands(args);
    // Leading options may take values, which push the verb further along.
    const candidates = args[0]?.text.startsWith("-") ? words : words.slice(0, depth);
    const verb = list(verbs).find((known) => candidates.some(({ text }) => text === known));
    if (verb) return `${name} ${verb} ${effect}`;
    return words[0]?.computed ? `${name} has a subcommand that is only known when it runs` : undefined;
  };
}

/** A program that is held when an argument matches. */
export function withText(pattern: RegExp, effect: string): (name: string) => Rule {
  return (name) => (args) => (args.some(({ text }) => pattern.test(text)) ? `${name} ${effect}` : undefined);
}
