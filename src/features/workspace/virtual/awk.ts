// just-bash's awk is given a program that is rewritten around its faults.
import { type Item, isBlank, isOneOf, joinTexts, opens } from "./awk-text.ts";
import { checkWordEdges, widenClasses } from "./letters.ts";
import { parseOptions, spell, type Tool, Unsupported } from "./tool.ts";

/** A slash starts a pattern wherever no value has just ended. */
const TOKEN =
  /"(?:\\.|[^"\\])*"|#[^\n]*|(?<=(?:^|[\n{}(,;!~&|=?:])\s*)\/(?:\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\n])*\]|[^/\\\n])+\/|\\\n|[\w.]+|[=!<>]=|\S|\n|[^\S\n]+/gs;
const CLOSER: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const MISSING = /^(RS|FPAT|FIELDWIDTHS|IGNORECASE|PROCINFO|BEGINFILE|ENDFILE|CONVFMT|asorti?|strtonum)$/;

/** Its `int` and `%d` round down, and its `%f` rounds a half up where C rounds it to the even digit.
 * It turns a fraction into text with all its digits, and spoils exponents. Only `%c` tells a number from text, and
 * not even that for 53, which is the code of a 5. */
const HELPERS = `
function __int(x) { x += 0; return x < 0 ? 0 - int(-x) : int(x) }
function __even(x, places,  n) {
  n = __int(x * 10 ^ places)
  return (x * 2 ^ (places + 1)) % 2 * (x < 0 ? -1 : 1) == 1 && n % 2 == 0 ? n / 10 ^ places : x
}
function __divisor(x) { if (x + 0 == 0) { print "awk: division by zero" > "/dev/stderr"; exit 2 } return x }
function __exponent(s) { return s ~ /e.[0-9]$/ ? substr(s, 1, length(s) - 1) "0" substr(s, length(s)) : s }
function __general(x, digits,  s) {
  s = sprintf("%." digits "g", x)
  if (!index(s, "e")) return s
  s = sprintf("%." (digits - 1) "e", x); sub(/[.]?0*e/, "e", s); return __exponent(s)
}
function __text(x) {
  if (x % 1 == 0) return x
  return (int(x) == 53 ? length(x) < 15 : sprintf("%c", x) == substr(x, 1, 1)) ? x : __general(x, 6)
}
function __number(x) { return x == "" ? 0 : x }`;

export const awk: Tool = async (args, context, run) => {
  const { fs, cwd } = context;
  const { options, operands } = parseOptions(args, "Fvf");
  if (options.some(([name]) => !/^-[Fvf]$/.test(name))) return run(args);
  const sources: string[] = [];
  const settings: string[] = [];
  const variables = [];
  for (const [name, value = ""] of options) {
    const [variable = "", text = ""] = name === "-F" ? ["FS", value] : value.split(/=(.*)/s);
    if (name === "-f") sources.push(await fs.readFile(fs.resolvePath(cwd, value)));
    // Given with -v, awk's own variables would be ignored.
    else if (MISSING.test(variable) || /^(O?FS|ORS|OFMT|SUBSEP)$/.test(variable)) {
      settings.push(
        `BEGIN { ${variable} = "${text.replace(/\\.|["\\\n]/gs, (found) => (found.length > 1 ? found : JSON.stringify(found).slice(1, -1)))}" }`,
      );
    } else variables.push(...spell([[name, value]]));
  }
  if (sources.length === 0) sources.push(...operands.splice(0, 1));
  if (sources.length === 0) return run(args);
  if (operands.some((word) => /^[a-z_]\w*=/i.test(word))) throw new Unsupported("variables can be set only with -v");
  // What is sent to standard output by name would be lost.
  const source = [...settings, ...sources].join("\n").replace(/>>? *"\/dev\/stdout"/g, "");
  const tokens = (source.match(TOKEN) ?? []).map((token) => (/^["/]/.test(token) ? widen(token) : token));
  await checkWordEdges(tokens.filter((token) => /^\/./.test(token)).join(" "), operands, context);
  const counted = withArrays(mend(joinTexts(nest(tokens), source), false));
  return run([...variables, `${HELPERS}\n${counted}`, ...operands]);
};

function widen(token: string): string {
  return token.replace(/\[:\w+:\]/g, (name) => widenClasses(name).replaceAll("\\", token[0] === '"' ? "\\\\" : "\\"));
}

function nest(tokens: string[]): Item[] {
  const whole: Item[] = [];
  const open = [whole];
  for (const token of tokens.filter((text) => !text.startsWith("#") && text !== "\\\n")) {
    if (Object.hasOwn(CLOSER, token)) {
      const group: Item[] = [];
      open.at(-1)?.push(group);
      open.push(group);
    }
    open.at(-1)?.push(token);
    if (open.length > 1 && token === CLOSER[String(open.at(-1)?.[0])]) open.pop();
  }
  if (open.length > 1) throw new Error("syntax error: a bracket is not closed");
  return whole;
}

function mend(given: Item[], inBlock: boolean): string {
  const items = [...given];
  const near = (at: number, step: number): number => (isBlank(items[at + step]) ? near(at + step, step) : at + step);
  let text = "";
  for (let at = 0; at < items.length; at++) {
    const item = items[at] ?? "";
    const [before, next] = [items[near(at, -1)], near(at, 1)];
    if (Array.isArray(item))
      text += (before === "/" && items[next] !== "^" ? "__divisor" : "") + mend(item, item[0] === "{");
    else if (MISSING.test(item)) throw new Unsupported(`${item} is not supported`);
    else if (item === "int") text += "__int";
    else if (item === "length" && !opens(items[next], "(")) text += "length($0)";
    else if (
      item === "length" &&
      opens(items[next], "(") &&
      isOneOf(items[next][1], /^[a-z_]\w*$/i) &&
      items[next].length === 3
    ) {
      text += "__length";
    } else if (
      item === "print" &&
      opens(items[next], "(") &&
      items[next].includes(",") &&
      items[near(next, 1)] !== "in"
    ) {
      // Of a list in brackets, only the last would be printed.
      text += `print ${listed(items[next].slice(1, -1))
        .map((value) => `(${value})`)
        .join(", ")}`;
      at = next;
    } else if (item === "printf" || item === "sprintf") {
      const list = items[next];
      const end = items.findIndex((later, index) => index > at && isOneOf(later, /^[;\n}>|]$/));
      if (opens(list, "(")) {
        text += `${item}(${formatted(list.slice(1, -1))})`;
        at = next;
      } else if (end > 0) text += `printf ${formatted(items.splice(at + 1, end - at - 1))} `;
      else text += item;
    } else if (/\bFS\s*=\s*$/.test(text.slice(-20))) text += asSeparator(item);
    else if (item === "split" && opens(items[next], "(")) {
      text += `split${mend(items[next], false).replace(/"[^"]+"(?=\s*\)$)/, asSeparator)}`;
      at = next;
    } else if (/^[a-z_]\w*$/i.test(item) && before !== "$") {
      const subscript = items[at + 1];
      const isElement = opens(subscript, "[");
      if (isElement) at++;
      const name = isElement ? item + mend(subscript, false) : item;
      const after = near(at, 1);
      const startsStatement = isOneOf(before, /^([{;\n]|else)$/) || (Array.isArray(before) && before[0] !== "[");
      const isWritten = /(\+\+|--|\bin|\bgetline)\s*$/.test(text.slice(-20)) || isOneOf(items[after], /^[-+*/%^=]$/);
      // To name an element creates it, and what was never set equals 0.
      const creates = isElement && !isWritten && !/\+\+|--/.test(name) && isOneOf(before, /^[(=]$/);
      const value = creates ? `(${name} = ${name})` : name;
      const isCompared = isOneOf(items[after], /^([=!<>]=|[<>])$/) && isOneOf(items[near(after, 1)], /^[\d.-]/);
      if (isElement && inBlock && startsStatement && isOneOf(items[after], /^[;\n}]$/)) text += `${name} = ${name}`;
      else if (isCompared && !isWritten && item !== "getline") text += `__number(${value})`;
      else if (before === "/" && !opens(items[after], "(") && items[after] !== "^") text += `__divisor(${name})`;
      else text += value;
    } else text += item;
  }
  return text;
}

function listed(items: Item[]): string[] {
  const lists: Item[][] = [[]];
  for (const item of items) item === "," ? lists.push([]) : lists.at(-1)?.push(item);
  return lists.map((list) => mend(list, false).trim());
}

/** The arguments of printf, with each number rounded as its place in the format asks. */
function formatted(items: Item[]): string {
  const [format = "", ...values] = listed(items);
  if (!/^"(\\.|[^"\\*])*"$/.test(format)) return [format, ...values].join(", ");
  const places = [...format.replaceAll("%%", "").matchAll(/%[-+ #'\d]*(?:\.(\d+))?l?([a-z])/gi)];
  const rounded = values.map((value, index) => {
    const [, digits = "6", kind] = places[index] ?? [];
    if (kind === "s") return `__text(${value})`;
    if (/[eg]/i.test(kind ?? "") && /[+ #'EG]|%0/.test(places[index]?.[0] ?? ""))
      throw new Unsupported(`${places[index]?.[0]} is not supported`);
    if (kind === "e") return `__exponent(sprintf("%.${digits}e", ${value}))`;
    if (kind === "g") return `__general(${value}, ${Number(digits) || 1})`;
    return kind === "d" || kind === "i" ? `__int(${value})` : kind === "f" ? `__even(${value}, ${digits})` : value;
  });
  return [
    format.replace(/%%|(%[-\d]*)(?:\.\d+)?l?[eg]/g, (found, width) => (width ? `${width}s` : found)),
    ...rounded,
  ].join(", ");
}

/** One character separates as it stands, where just-bash would take it for a pattern. */
function asSeparator(token: string): string {
  return token.replace(/^"\\{0,2}([|.*+?$()])"$/, '"[$1]"');
}

/** Its `length` is 0 for any array, so each array gets a function that counts it. */
function withArrays(text: string): string {
  if (/function \w+\([^)]*\b(\w+)\b[^)]*\)(?:(?!\n\}).)*?for\s*\(\w+ in \1\)/s.test(text)) {
    throw new Unsupported("a loop over an array that is a parameter is not supported");
  }
  const functions = new Set<string>();
  const counted = text.replace(/__length\s*\((\w+)\)/g, (_, name: string) => {
    if (!new RegExp(String.raw`\b${name}\[|\bsplit\([^;\n]*?,\s*${name}\s*[,)]`).test(text)) return `length(${name})`;
    if (new RegExp(String.raw`function \w+\([^)]*\b${name}\b`).test(text))
      throw new Unsupported("the length of an array that is a parameter is not supported");
    functions.add(`function __count_${name}(__key, __n) { for (__key in ${name}) __n++; return __n + 0 }`);
    return `__count_${name}()`;
  });
  return [...functions, counted].join("\n");
}
