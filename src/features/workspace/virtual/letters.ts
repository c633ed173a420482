// The patterns of just-bash know only ASCII letters.
import type { ResolvedCommandContext } from "just-bash";
import { Unsupported } from "./tool.ts";

/** The engine rejects these classes where case is ignored. */
export const NOT_OF_A_WORD = String.raw`(?-i:[^\p{L}\p{N}_])`;
export const OF_A_WORD = NOT_OF_A_WORD.replace("^", "");
export const BRACKETS = String.raw`\[\^?\]?(?:\[:\w+:\]|[^\]])*\]`;
const OTHER_LETTER = String.raw`[^\x00-\x7f\P{L}]`;
/** An escape or a class of letters, with the plain word that follows an edge, or else the one that comes before. */
const ESCAPE =
  /(?:\\.|\[:(?:alpha|alnum|upper|lower):\])(?:(?<=[bB<])(?=(\w+)(?![*?{]|\\[?{]))|(?<=(?<!\\)(\w+)\\.)|)/gs;
const CLASSES: Record<string, string> = { alpha: "\\pL", alnum: "\\pL\\pN", upper: "\\p{Lu}", lower: "\\p{Ll}" };

export function widenClasses(text: string): string {
  return text.replace(/\[:(\w+):\]/g, (found, name: string) => CLASSES[name] ?? found);
}

/** Refuses `\b`, and a class that was not widened, if the input has a letter outside ASCII where one of them could look. */
export async function checkWordEdges(pattern: string, files: string[], context: ResolvedCommandContext): Promise<void> {
  const risks = [...pattern.matchAll(ESCAPE)].flatMap(([found, next, last]) => {
    const before = last ? `(?i:${last})` : "";
    if (/w|:/i.test(found)) return `${before}\\w*${OTHER_LETTER}`;
    if (!/[bB<>]/.test(found)) return [];
    return next ? `${OTHER_LETTER}(?i:${next})` : before + OTHER_LETTER;
  });
  if (risks.length === 0) return;
  const { exec, cwd, stdin } = context;
  const args = [files.length > 0 ? "-rlE" : "-lE", risks.join("|"), "--", ...files];
  if ((await exec?.("grep", { cwd, args, stdin: String(stdin), stdinKind: "bytes" }))?.stdout) {
    throw new Unsupported("the pattern would miss a letter outside ASCII in this input; use grep -w or python3");
  }
}
