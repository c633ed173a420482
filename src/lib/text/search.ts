// How text is matched, in memories, history, knowledge and the manual. Terms are stored in the indexes of history and
// knowledge, so a change to `termsOf` needs a migration that rebuilds those.
import { stemmer } from "stemmer";
import { oneLine } from "./words.ts";

/** Scripts that are written without spaces between words. */
const UNSPACED = /([\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}ー]+)/u;
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*|\p{Extended_Pictographic}/gu;
const LONGEST_TERM = 40;
const MOST_QUERY_TERMS = 12;
const SHORTEST_PREFIX = 4;

/** Letters that Unicode does not take apart into a base and an accent. */
const LETTERS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ς: "σ" };

/** English forms that no rule leads back from. Those that are common words in their own right are left out. */
const IRREGULAR = new Map(
  `begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
  choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, find found, fly flew flown,
  forget forgot forgotten, freeze froze frozen, give gave given, go went gone goes, grow grew grown, hear heard,
  hide hid hidden, hold held, keep kept, know knew known, lend lent, lose lost, make made, man men, mean meant,
  meet met, mouse mice, pay paid, person people, run ran, say said, see seen, sell sold, send sent, show shown,
  speak spoke spoken, spend spent, steal stole stolen, take took taken, teach taught, tell told, think thought,
  throw threw thrown, understand understood, win won, woman women, write wrote written`
    .split(",")
    .map((forms) => forms.trim().split(" "))
    .flatMap(([base = "", ...forms]) => forms.map((form) => [form, base] as const)),
);

const STOP_WORDS = new Set(
  `a about an and any are as at be been by can d did do does for from had has have how i in is it ll m me my of on or our
  re s t that the their there they this to ve was we were what when where which who why will with you your`.split(
    /\s+/,
  ),
);

/** Word stems without case or accents. Unspaced text gives its characters and their pairs, which need no dictionary. */
export function termsOf(text: string): string[] {
  return wordsOf(text, (characters, pairs) => [...characters, ...pairs]).map(stemOf);
}

/** The terms to look for. Words such as "the" count only in a query that has no others. */
export function queryTermsOf(query: string, most = MOST_QUERY_TERMS): string[] {
  const words = wordsOf(query, (characters, pairs) => (pairs.length > 0 ? pairs : characters));
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  return [...new Set((telling.length > 0 ? telling : words).map(stemOf))].slice(0, most);
}

/** A text's terms as one string, with a space on both sides of each. */
export function termLine(text: string): string {
  return ` ${termsOf(text).join(" ")} `;
}

/** Whether a term also matches longer words that start with it. */
export function isPrefix(term: string): boolean {
  return term.length >= SHORTEST_PREFIX;
}

/** BM25's weight of a term that `holders` of `all` texts have. */
export function rarity(holders: number, all: number): number {
  return Math.log(1 + (all - holders + 0.5) / (holders + 0.5));
}

/** How much it tells that a text has a term so many times, if the text is `length` times as long as most. */
export function saturation(times: number, length: number, { k = 1.2, b = 0.5 } = {}): number {
  return (times * (k + 1)) / (times + k * (1 - b + b * length));
}

/** Gives a text's BM25 score for each of the terms, as rare as those are among `items`. */
export function scorerAmong(items: { terms: string }[], terms: string[]): (item: { terms: string }) => number[] {
  const usualLength = items.reduce((sum, item) => sum + item.terms.length, 0) / items.length;
  const weighted = terms.map((term) => {
    const holders = items.filter((item) => frequency(item.terms, term) > 0).length;
    return { term, weight: Math.log(1 + items.length / Math.max(1, holders)) };
  });
  return ({ terms: line }) =>
    weighted.map(({ term, weight }) => weight * saturation(frequency(line, term), line.length / usualLength));
}

/** The items that hold any of the terms, best first: by BM25, times how many they hold. Equals keep their order. */
export function rank<Item extends { terms: string }>(
  items: Item[],
  terms: string[],
  scorer = scorerAmong(items, terms),
): Item[] {
  return items
    .map((item) => {
      const held = scorer(item).filter((score) => score > 0);
      return { item, score: held.length * held.reduce((sum, score) => sum + score, 0) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}

export function search<Item extends { text: string }>(items: Item[], query: string): Item[] {
  const lines = items.map((item) => ({ item, terms: termLine(item.text) }));
  return rank(lines, queryTermsOf(query)).map(({ item }) => item);
}

/** About `length` characters on one line, from the part of a text that holds the most terms. */
export function excerpt(text: string, terms: string[], length: number): string {
  const line = oneLine(text);
  if (line.length <= length) return line;
  const step = Math.ceil(length / 3);
  const held = (from: number, to: number): number => {
    const part = termLine(line.slice(from, to));
    return terms.filter((term) => frequency(part, term) > 0).length;
  };
  let best = { start: 0, score: -1 };
  for (let start = 0; start < line.length - 2 * step; start += step) {
    // A match in the middle third has words on both sides.
    const score = held(start, start + length) + held(start + step, start + 2 * step) / (terms.length + 1);
    if (score > best.score) best = { start, score };
  }
  const end = best.start + length;
  return `${best.start > 0 ? "…" : ""}${line.slice(best.start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
}

function wordsOf(text: string, unspaced: (characters: string[], pairs: string[]) => string[]): string[] {
  const folded = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[ßæœøłđðıς]/g, (letter) => LETTERS[letter] ?? letter);
  return folded.split(UNSPACED).flatMap((run, index) => {
    if (index % 2 === 0) return run.match(WORD) ?? [];
    const characters = [...run];
    const pairs = characters.slice(1).map((character, at) => characters[at] + character);
    return unspaced(characters, pairs);
  });
}

function stemOf(word: string): string {
  return word.length > LONGEST_TERM ? [...word].slice(0, LONGEST_TERM).join("") : stemmer(IRREGULAR.get(word) ?? word);
}

/** The start of a longer word counts for less. */
function frequency(line: string, term: string): number {
  const wanted = isPrefix(term) ? ` ${term}` : ` ${term} `;
  let times = 0;
  for (let at = line.indexOf(wanted); at >= 0; at = line.indexOf(wanted, at + 1)) {
    times += line[at + 1 + term.length] === " " ? 1 : 0.3;
  }
  return times;
}
