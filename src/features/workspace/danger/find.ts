import { type Arg, mayBeOption, type Rule } from "./args.ts";

const RUNS_COMMAND = /^-(exec|ok)(dir)?$/;
const TAKES_VALUE =
  /^-(i?(name|path|regex|wholename)|[acm](time|min)|newer\w*|(max|min)depth|type|size|user|group|perm|printf)$/;

export const findRule: Rule = (args, inner) => {
  const words = args.values();
  for (const word of words) {
    if (word.text === "-delete") return "find -delete deletes files";
    // The first word is the folder to search, which is often a variable.
    if (word !== args[0] && mayBeOption(word)) return "find has an option that is only known when it runs";
    if (TAKES_VALUE.test(word.text)) words.next();
    const reason = RUNS_COMMAND.test(word.text) ? inner(takeCommand(words)) : undefined;
    if (reason) return reason;
  }
  return undefined;
};

/** Takes the words up to `;` or `{} +`. find puts a file's name wherever `{}` stands. */
function takeCommand(words: ArrayIterator<Arg>): Arg[] {
  const command: Arg[] = [];
  for (const { text, computed } of words) {
    if (text === ";" || (text === "+" && command.at(-1)?.text === "./{}")) break;
    command.push({ text: text.replace("{}", "./{}"), computed: computed || text.includes("{}") });
  }
  return command;
}
