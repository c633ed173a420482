import { BRACKETS, checkWordEdges, NOT_OF_A_WORD, OF_A_WORD, widenClasses } from "./letters.ts";
import { type Option, parseOptions, spell, type Tool, Unsupported } from "./tool.ts";

const BRACKETS_OR_ESCAPE = new RegExp(String.raw`${BRACKETS}|\\.`, "gs");
const TOKEN = new RegExp(String.raw`${BRACKETS}|\\.|\((?:\?-?i?:)?|.`, "gs");
const ONE_STAR = new RegExp(String.raw`^((?:\\b)?(?:${BRACKETS}|\\\w|\(\?-i:${BRACKETS}\)))\*((?:\\b|\$)?)$`);
const IN_BASIC = new RegExp(String.raw`${BRACKETS}|\\.|[+?|(){}]|^\*|(?<!^|\\[(|])\^|\$(?!$|\\[)|])`, "gs");

/** just-bash misreads basic patterns such as `a\+`, and its words are ASCII. */
export const grep: Tool = async (args, context, run) => {
  const { fs, cwd } = context;
  const { options, operands: files } = parseOptions(args, "efmABC");
  const has = (names: RegExp): boolean => options.some(([name]) => names.test(name));
  if (has(/^--(help|file)$/)) return run(args);
  const patterns: string[] = [];
  const others: Option[] = [];
  for (const [name, value] of options) {
    if (name === "-e" || name === "--regexp") patterns.push(...(value ?? "").split("\n"));
    else if (name === "-f")
      patterns.push(...((await fs.readFile(fs.resolvePath(cwd, value ?? ""))).match(/^.*(?=\n)|^.+/gm) ?? []));
    else if (!/^-([aHEFGPsw]|-colou?r|-(extended|perl|word)-regexp|-fixed-strings)$/.test(name))
      others.push([name, value]);
  }
  if (!has(/^-([ef]|-regexp)$/)) patterns.push(...(files.shift()?.split("\n") ?? []));
  if (patterns.length === 0) return run(args);
  const isHere = files.length === 0 && has(/^-([rR]|-recursive)$/);
  if (isHere) files.push(".");
  if (has(/^-H$/) && files.length < 2 && !has(/^-[rR]$/)) {
    if (has(/^-[cL]$/) || files.length === 0) throw new Unsupported("-H needs several files here");
    files.push("/dev/null");
  }

  const isPerl = has(/^-(P|-perl-regexp)$/);
  const extend = has(/^-(F|-fixed-strings)$/) ? quote : isPerl || has(/^-(E|-extended-regexp)$/) ? String : fromBasic;
  let pattern = patterns.map(extend).join("|");
  if (has(/^-(i|-ignore-case)$/)) pattern = pattern.replace(/\[:(upper|lower):\]/g, "[:alpha:]");
  if (!isPerl) pattern = pattern.replace(BRACKETS_OR_ESCAPE, withAllLetters);
  const isOnly = has(/^-(o|-only-matching)$/);
  // The engine fails on some empty matches, which grep would not print anyway.
  if (isOnly) pattern = pattern.replace(ONE_STAR, "$1+$2");
  let wholeWord: RegExp | undefined;
  if (has(/^-(w|-word-regexp)$/) && !has(/^-(x|-line-regexp)$/)) {
    if (!isOnly) pattern = `(?:^|${NOT_OF_A_WORD})(?:${pattern})(?:$|${NOT_OF_A_WORD})`;
    else if (/^[\p{L}\p{N}_|]+$/u.test(pattern) && !has(/^-[cqlLmvABC\d]/)) {
      // Words that hold the pattern are found, and the longer ones are then left out.
      wholeWord = new RegExp(`(^|:)(${pattern})\n`, has(/^-(i|-ignore-case)$/) ? "iu" : "u");
      pattern = `${OF_A_WORD}*(?:${pattern})${OF_A_WORD}*`;
    } else pattern = String.raw`\b(?:${pattern})\b`;
  }
  if (!isPerl) await checkWordEdges(pattern, files, context);
  const named = files.some((file) => /^-./.test(file)) ? ["--", ...files] : files;
  const search = (wanted: string) => run([...spell(others), isPerl ? "-P" : "-E", "-e", wanted, ...named]);
  const orders = isOnly && !isPerl ? [false, true].map((back) => reordered(pattern.match(TOKEN) ?? [], back)) : [];
  const result = await search(orders[0] ?? pattern);
  if (orders[1] && orders[1] !== orders[0]) result.stdout = longer(result.stdout, (await search(orders[1])).stdout);
  const [, missing] = /^grep: (.*): No such file/m.exec(result.stderr) ?? [];
  if (missing && (await fs.exists(fs.resolvePath(cwd, missing)))) {
    throw new Unsupported(`${missing} could not be searched; with -o, use a pattern that cannot match nothing`);
  }
  if (wholeWord) {
    result.stdout = result.stdout.replace(/.*\n/g, (line) => (wholeWord.test(line) ? line : ""));
    result.exitCode ||= Number(!result.stdout);
  }
  if (has(/^-s$/)) result.stderr = result.stderr.replace(/^.*(No such file|Is a directory).*\n/gm, "");
  const lacksFolder = !isHere && files.join() === "." && !has(/^-(h|-no-filename)$/);
  return lacksFolder ? { ...result, stdout: result.stdout.replace(/^(?!--$|\.\/)(?=.)/gm, "./") } : result;
};

/** The engine takes the first alternative that matches, and grep the longest. Plain words are put longest first. */
function reordered(tokens: string[], backwards: boolean): string {
  const choices = [""];
  for (let token = tokens.shift(); token && token !== ")"; token = tokens.shift()) {
    if (token === "|") choices.push("");
    else choices.push(choices.pop() + token + (token.startsWith("(") ? `${reordered(tokens, backwards)})` : ""));
  }
  if (!/[\\.*+?[({]/.test(choices.join().replace(/\\\W/g, ""))) choices.sort((a, b) => b.length - a.length);
  else if (backwards) choices.reverse();
  return choices.join("|");
}

/** Of the matches for two orders of the alternatives, those that hold all the others. */
function longer(first: string, second: string): string {
  const holds = (all: string, parts: string): boolean =>
    [...new Set(parts.split("\n"))].every((line) => all.includes(line.replace(/^.*:/, "")));
  if (first === second) return first;
  const isFirst = holds(first, second);
  if (isFirst !== holds(second, first)) return isFirst ? first : second;
  throw new Unsupported("-o cannot tell which alternative is the longest; -P takes the first that matches");
}

function quote(text: string): string {
  return text.replace(/[\\.*+?^$|(){}[\]]/g, "\\$&");
}

function fromBasic(pattern: string): string {
  return pattern.replace(IN_BASIC, (token) =>
    token.length === 1 ? `\\${token}` : token.replace(/^\\(?=[+?|(){}])/, ""),
  );
}

function withAllLetters(token: string): string {
  if (token === "\\w" || token === "\\W") return token === "\\W" ? NOT_OF_A_WORD : OF_A_WORD;
  const widened = widenClasses(token);
  return widened === token ? token : `(?-i:${widened})`;
}
