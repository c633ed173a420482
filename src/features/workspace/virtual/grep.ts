import { type Option, parseOptions, spell, type Tool, Unsupported } from "./tool.ts";

/** The engine rejects these classes where case is ignored. */
const NOT_OF_A_WORD = String.raw`(?-i:[^\p{L}\p{N}_])`;
const BRACKETS = String.raw`\[\^?\]?(?:\[:\w+:\]|[^\]])*\]`;
const BRACKETS_OR_ESCAPE = new RegExp(String.raw`${BRACKETS}|\\.`, "gs");
const CLASSES: Record<string, string> = { alpha: "\\p{L}", alnum: "\\p{L}\\p{N}", upper: "\\p{Lu}", lower: "\\p{Ll}" };
const IN_BASIC = new RegExp(String.raw`${BRACKETS}|\\.|[+?|(){}]|^\*|(?<!^|\\[(|])\^|\$(?!$|\\[)|])`, "gs");

/** just-bash misreads basic patterns such as `a\+`, and its words are ASCII. */
export const grep: Tool = async (args, { fs, cwd }, run) => {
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
  if (has(/^-(w|-word-regexp)$/) && !has(/^-(x|-line-regexp)$/)) {
    if (!has(/^-(o|-only-matching)$/)) pattern = `(?:^|${NOT_OF_A_WORD})(?:${pattern})(?:$|${NOT_OF_A_WORD})`;
    else if (/\P{ASCII}/u.test(pattern)) throw new Unsupported("-o with -w finds only ASCII words");
    else others.push(["-w"]);
  }
  if (/\\[b<]\P{ASCII}|\P{ASCII}\\[b>]/u.test(pattern)) throw new Unsupported("\\b knows only ASCII words; use -w");
  const result = await run([
    ...spell(others),
    isPerl ? "-P" : "-E",
    "-e",
    pattern,
    ...(files.some((file) => /^-./.test(file)) ? ["--"] : []),
    ...files,
  ]);
  if (has(/^-s$/)) result.stderr = result.stderr.replace(/^.*(No such file|Is a directory).*\n/gm, "");
  const lacksFolder = !isHere && files.join() === "." && !has(/^-(h|-no-filename)$/);
  return lacksFolder ? { ...result, stdout: result.stdout.replace(/^(?!--$|\.\/)(?=.)/gm, "./") } : result;
};

function quote(text: string): string {
  return text.replace(/[\\.*+?^$|(){}[\]]/g, "\\$&");
}

function fromBasic(pattern: string): string {
  return pattern.replace(IN_BASIC, (token) =>
    token.length === 1 ? `\\${token}` : token.replace(/^\\(?=[+?|(){}])/, ""),
  );
}

function withAllLetters(token: string): string {
  if (token === "\\w" || token === "\\W") return token === "\\W" ? NOT_OF_A_WORD : NOT_OF_A_WORD.replace("^", "");
  const widened = token.replace(/\[:(\w+):\]/g, (found, name: string) => CLASSES[name] ?? found);
  return widened === token ? token : `(?-i:${widened})`;
}
