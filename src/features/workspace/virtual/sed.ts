import { standIn, toText } from "./bytes.ts";
import { BRACKETS, checkWordEdges, widenClasses } from "./letters.ts";
import { type Option, parseOptions, spell, type Tool, Unsupported } from "./tool.ts";

const ADDRESSES = String.raw`(?:[\s\d,$!~+I]|/(?:\\.|[^/\\])*/)*`;
const SUBSTITUTION = new RegExp(
  String.raw`((?:^|[;{\n])${ADDRESSES}s([^\\\n])(?:\\.|(?!\2)[^\\])*\2)((?:\\.|(?!\2)[^\\])*)(?=\2)`,
  "gs",
);
const TEXT_ON_ONE_LINE = new RegExp(String.raw`^(${ADDRESSES}[aic])\\(?=\w)`);

const IN_PATTERN = new RegExp(String.raw`${BRACKETS}|\\.`, "gs");
const CHANGES_RANGE = /(^|[;\n])\s*(\d+|\/(\\.|[^/\\])*\/),(\+?\d+|\$|\/(\\.|[^/\\])*\/)\s*c/;
const PATTERN_ESCAPES: Record<string, string> = {
  "\\<": "\\b",
  "\\>": "\\b",
  "\\w": "[\\pL\\pN_]",
  "\\W": "[^\\pL\\pN_]",
};

export const sed: Tool = async (args, context, run) => {
  const { fs, cwd } = context;
  const { options, operands: files } = parseOptions(args, "ef", "i");
  if (!options.some(([name]) => /^-(e|f|-expression|-help)$/.test(name))) options.push(["-e", files.shift() ?? ""]);
  const mended: Option[] = [];
  let suffix: string | undefined;
  for (const [name, value] of options) {
    if (name === "-e" || name === "--expression") mended.push(["-e", mend(value ?? "")]);
    else if (name === "-f") mended.push(["-e", mend(await fs.readFile(fs.resolvePath(cwd, value ?? "")))]);
    else if (name === "-i" || name === "--in-place") {
      suffix = value;
      mended.push(["-i"]);
    } else mended.push([name, value]);
  }
  await checkWordEdges(mended.map(([, script]) => script).join("\n"), files, context);
  if (suffix?.includes("*")) throw new Unsupported("a backup's name cannot be a pattern");
  for (const path of suffix ? files.map((file) => fs.resolvePath(cwd, file)) : []) {
    if (await fs.exists(path)) await fs.cp(path, path + suffix);
  }
  return run([...spell(mended), ...files]);
};

/** just-bash reads a replacement's escapes twice, and takes `\xNN` for a character where it is a byte. */
function mend(script: string): string {
  if (CHANGES_RANGE.test(script)) throw new Unsupported("c would write its text for each line of a range; use i and d");
  const mendPatterns = (text: string): string => text.replace(IN_PATTERN, (found) => mendPattern(found, script));
  return script
    .replace(TEXT_ON_ONE_LINE, "$1 ")
    .replace(new RegExp(`(?:^|[;{\n])${ADDRESSES}`, "g"), mendPatterns)
    .replace(SUBSTITUTION, (_, start: string, _delimiter, replacement: string) => {
      const plain = replacement.replaceAll("\\\\", standIn(0x5c));
      if (/\\[ULul]/.test(plain)) {
        throw new Unsupported("\\U, \\L, \\u and \\l are not supported; awk has toupper and tolower");
      }
      return mendPatterns(start) + plain;
    })
    .replace(/(?<!\\)(\\x[89a-f][\da-f])+/gi, (run) => toText(Buffer.from(run.replace(/\\x/gi, ""), "hex")));
}

/** A pattern that just-bash cannot compile matches nothing, without a word. */
function mendPattern(token: string, script: string): string {
  if (/^\\[1-9]$/.test(token)) throw new Unsupported("a back-reference within a pattern is not supported");
  const ignoresCase = /\W[gp\d]*[Ii][gp\d]*\s*($|[;}\n])/.test(script);
  if (token.startsWith("[")) return ignoresCase ? token : widenClasses(token);
  return ignoresCase && /^\\w$/i.test(token) ? token : (PATTERN_ESCAPES[token] ?? token);
}
