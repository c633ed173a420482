// just-bash's awk mixes up numbers and text, so a program is made to say which it means.

/** A token, or a list that runs from a bracket to its partner. */
export type Item = string | Item[];

export const isBlank = (item: Item | undefined): boolean => typeof item === "string" && /^[^\S\n]+$/.test(item);
export const opens = (item: Item | undefined, bracket: string): item is Item[] =>
  Array.isArray(item) && item[0] === bracket;
export const isOneOf = (item: Item | undefined, tokens: RegExp): item is string =>
  typeof item === "string" && tokens.test(item);

/** What binds more loosely than the joining of text. */
const LOOSE =
  /^([,;\n?:~|&!=<>()[\]{}]|[=!<>]=|printf?|return|in|else|do|getline|exit|delete|func(tion)?|if|while|for)$/;
const COMPARISON = /^([=!<>]=|[<>])$/;
const BUILT_IN =
  /^(length|substr|index|split|g?sub|gensub|match|sprintf|to(lower|upper)|int|sqrt|exp|log|sin|cos|atan2|s?rand)$/;

const isValue = (item: Item | undefined): boolean => Array.isArray(item) || isOneOf(item, /^[\w."]/);
const inBrackets = (items: Item[]): Item[] => ["(", ...items, ")"];

/** A field or a literal is text already. */
function asText(operand: Item[]): Item[] {
  const [first, ...rest] = operand.filter((item) => !isBlank(item));
  const isText = first === "$" ? rest.length === 1 : isOneOf(first, /^"/) && rest.length === 0;
  return isText ? operand : [" ", "__text", inBrackets(operand), " "];
}

/** Has fractions shortened where they are printed or joined to text, and text compared as text. */
export function joinTexts(given: Item[], source: string): Item[] {
  // Each expression is the operands that it joins, and what ends it.
  const expressions: { operands: Item[][]; end: Item }[] = [];
  let operands: Item[][] = [[]];
  let last: Item | undefined;
  for (const [at, child] of given.entries()) {
    const item = Array.isArray(child) ? joinTexts(child, source) : child;
    if (isOneOf(item, LOOSE) || opens(item, "{") || (opens(item, "(") && isOneOf(last, /^(if|while|for)$/))) {
      expressions.push({ operands, end: item });
      operands = [[]];
    } else {
      const isCall = opens(item, "(") && (isOneOf(given[at - 1], /^[a-z_]/i) || isOneOf(last, BUILT_IN));
      const follows = isValue(last) && operands.at(-1)?.includes(last as Item);
      if (follows && (isValue(item) || item === "$") && !isCall && !opens(item, "[")) operands.push([]);
      operands.at(-1)?.push(item);
    }
    if (!isBlank(item)) last = item;
  }
  expressions.push({ operands, end: " " });

  const isText = (at: number): boolean => {
    const parts = expressions[at]?.operands ?? [];
    const [first, ...rest] = parts.flat().filter((item) => !isBlank(item));
    if (parts.length > 1 || (rest.length === 1 && isOneOf(first, /^(substr|sprintf)$/))) return true;
    if (rest.length > 0 || !isOneOf(first, /^["a-z_]/i)) return false;
    // A variable that is only ever given a literal is as good as one.
    const values =
      first[0] === '"'
        ? [first]
        : source.match(new RegExp(String.raw`(?<=\b${first}\s*[-+*/]?=\s*)[^=\s][^;}\s]*`, "g"));
    return values?.every((value) => /^"[-+]?[\d.]+"$/.test(value)) ?? false;
  };
  // In a statement that prints or reads, `<` and `>` name a file.
  let statement = "";
  let compares = false;
  return expressions
    .flatMap(({ operands, end }, at) => {
      const parts = operands.flat().filter((item) => !isBlank(item));
      const isList = parts.some((item) => opens(item, "(") && item.includes(",") && item === parts[0]);
      const isPrinted = statement === "print" && parts.length > 0 && !isList && isOneOf(end, /^[,;\n}>|:]$/);
      let items =
        operands.length > 1 || (isPrinted && !source.includes("OFMT")) ? operands.flatMap(asText) : operands.flat();
      // Of a file's name that is joined, only the first part would be used.
      if (statement.startsWith("print") && expressions[at - 1]?.end === ">" && operands.length > 1)
        items = [inBrackets(items)];
      const wasCompared = compares;
      compares = !statement && isOneOf(end, COMPARISON) && (isText(at) || isText(at + 1));
      // With a mark at its end, no text looks like a number.
      if (wasCompared || compares) items = [" ", inBrackets([inBrackets(items), " ", '"\x01"']), " "];
      if (isOneOf(end, /^(printf?|getline)$/)) statement = end;
      else if (isOneOf(end, /^[;\n]$/) && (parts.length > 0 || expressions[at - 1]?.end !== ",")) statement = "";
      return [...items, end];
    })
    .slice(0, -1);
}
