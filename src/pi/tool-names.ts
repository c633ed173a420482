import type { AssistantMessage } from "@earendil-works/pi-ai";
import { cut, meantBy, nearest } from "../lib/text/words.ts";

/** What chat templates put around a name: a namespace before it, and a token, an index or brackets after it. */
const BEFORE = /^\W*(?:(?:functions?|tools?|default_api|api|builtin)(?:[.:/ ]+|_+))+/i;
const AFTER = /<[|｜].*|:\d+\s*$/s;
const MOST_SUGGESTED = 3;

/** The one tool that `written` plainly names, whatever its case, separators and namespace. A misspelling names none. */
export function toolNamed(written: string, names: string[]): string | undefined {
  if (names.includes(written)) return written;
  const whole = cut(written, 200).replace(AFTER, "");
  // A tool's own name may begin like a namespace, so as little is taken off as will do.
  for (const reading of [
    whole,
    whole.replace(/^[^.:/]*[.:/]/, (start) => start.replace(BEFORE, "")),
    whole.replace(BEFORE, ""),
  ]) {
    const fitting = names.filter((name) => folded(name) === folded(reading));
    if (fitting.length > 0) return fitting.length === 1 ? fitting[0] : undefined;
  }
  return undefined;
}

/**
 * Mended before the answer is stored, so that the model does not learn its own slip, nor a provider refuse it later.
 * Arguments that were written into a name are left out, since everyone is shown names.
 */
export function withToolsNamed<Answer extends AssistantMessage>(answer: Answer, names: string[]): Answer {
  const content = answer.content.map((part) =>
    part.type === "toolCall"
      ? { ...part, name: toolNamed(part.name, names) ?? part.name.replace(/[^\p{L}\d_.:/-].+/su, "(...)") }
      : part,
  );
  return { ...answer, content };
}

export function noSuchTool(written: string, names: string[]): string {
  const bare = cut(written, 200).replace(AFTER, "").replace(BEFORE, "");
  const words = wordsIn(bare);
  const shared = (name: string): number => wordsIn(name).filter((word) => words.includes(word)).length;
  const ranked = nearest(bare, names).sort((a, b) => shared(b) - shared(a));
  // `read_file` is two letters from `send_file`, but it means `read`.
  const within = ranked.find((name) => shared(name) === wordsIn(name).length);
  const best = [...new Set([within ?? [], meantBy(bare, names) ?? [], ranked].flat())].slice(0, MOST_SUGGESTED);
  const hint = best.length > 0 ? `The nearest names: ${best.join(", ")}.` : "You have no tools here.";
  return `There is no tool named ${JSON.stringify(cut(written, 100))}, so nothing ran. ${hint}`;
}

function folded(name: string): string {
  return wordsIn(name).join("");
}

function wordsIn(name: string): string[] {
  return (name.match(/\p{Lu}?\p{Ll}+|[\p{L}\d]+/gu) ?? []).map((word) => word.toLowerCase());
}
