import { isCorrection } from "./corrections.ts";
import { isDoubtful } from "./doubts.ts";
import { readBareWord } from "./languages.ts";
import { type Meaning, MISLEADING_PHRASES, PHRASES } from "./reply-phrases.ts";

const MAX_REPLY_CHARS = 100;
const MAX_CORRECTION_CHARS = 200;

/** Applied in order, to lower-case text. */
const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/[👍👌✅✔]\p{Emoji_Modifier}?\uFE0F?/gu, "yes,"],
  [/[👎❌]\p{Emoji_Modifier}?\uFE0F?/gu, "no,"],
  [/’/g, "'"],
  [/\p{Zs}/gu, " "],
  [/\b(that|it)'?s\b/g, "$1 is"],
  [/\beverything's\b/g, "everything is"],
  [/\blet'?s\b/g, "let us"],
  [/\b(do|does|is|would)n'?t\b/g, "$1 not"],
  [/\bwon't\b/g, "will not"],
  [/\bi'?m\b/g, "i am"],
  [/\b'll\b/g, " will"],
  [/\b'd\b/g, " would"],
  [/\b're\b/g, " are"],
  [/\b've\b/g, " have"],
];

/**
 * Settles a go-ahead without a model, but only when every word of it belongs to a known phrase and the phrases
 * agree. Anything else, down to one question mark or unknown symbol, gives undefined and is left to the judge.
 * The one exception can only cancel: a reply that says what is wanted in place of the call.
 * Several messages are passed together, joined by line breaks.
 */
export function readPlainReply(text: string): "yes" | "no" | undefined {
  if (text.length > MAX_CORRECTION_CHARS) return undefined;
  const reply = spelledOut(text);
  if (isCorrection(reply)) return "no";
  return text.length > MAX_REPLY_CHARS ? undefined : (readBareWord(reply) ?? readEnglish(reply));
}

/** Whether a reply refuses, objects or only asks, so that no judge may take it for a yes. */
export function rulesOutYes(text: string): boolean {
  const plain = readPlainReply(text);
  return plain ? plain === "no" : isDoubtful(spelledOut(text));
}

function spelledOut(text: string): string {
  return SPELLINGS.reduce((result, [from, to]) => result.replace(from, to), text.trim().toLowerCase());
}

function readEnglish(reply: string): "yes" | "no" | undefined {
  const isPlain = /^[a-z][a-z ,.!\r\n]*$/.test(reply) && !/\.\s*\./.test(reply);
  if (!isPlain || MISLEADING_PHRASES.test(reply.replace(/ +/g, " "))) return undefined;

  const clauses = reply.split(/[,.!\r\n]/).map((clause) => clause.split(" ").filter(Boolean));
  const meanings = new Set(clauses.flatMap(readPhrases));
  if (meanings.has("unknown")) return undefined;
  if (meanings.has("no")) return meanings.has("yes") || meanings.has("mild") ? undefined : "no";
  return meanings.has("yes") && !meanings.has("hesitant") ? "yes" : undefined;
}

/** Takes the longest phrase first, so that "of course not" is not read as "of course". */
function readPhrases(words: string[]): (Meaning | "unknown")[] {
  if (words.length === 0) return [];
  for (let length = words.length; length > 0; length--) {
    const phrase = words.slice(0, length).join(" ");
    const meaning = PHRASES.find(([, pattern]) => pattern.test(phrase))?.[0];
    if (meaning) return [meaning, ...readPhrases(words.slice(length))];
  }
  return ["unknown"];
}
