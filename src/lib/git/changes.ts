import { Problem } from "../problem.ts";
import type { Mirror } from "./mirror.ts";
import { commitId } from "./names.ts";

export interface Changes {
  /** Each is a short id and a subject. Oldest first. */
  commits: string[];
  /** A renamed file is there under both names. A binary one counts no lines. */
  files: { path: string; added: number; removed: number; isBinary: boolean }[];
  diff: Buffer;
  /** The diff was over `MAX_DIFF_BYTES`, and ends early. The lists are always whole. */
  isCut: boolean;
}

export const MAX_DIFF_BYTES = 8_000_000;

const DIFF = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
/** A line of equals signs alone is no sign of a conflict: it also underlines headings. */
const MARKER = "^(<{7,} |>{7,} |<{7}$|>{7}$)";

export async function changesIn(mirror: Mirror, from: string, to: string): Promise<Changes> {
  const range = [await mergeBase(mirror, from, to), to];
  const log = ["rev-list", "--reverse", "--topo-order", "--no-commit-header", "--format=%h %s", to, `^${from}`, "--"];
  const commits = (await mirror.text(log)).match(/[^\n]+/g) ?? [];
  const counted = await mirror.text([...DIFF, "--numstat", "-z", "--no-renames", ...range]);
  const files = [...counted.matchAll(/(\S+)\t(\S+)\t([^\0]+)\0/gy)].map(([, added, removed, path = ""]) => ({
    path,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
    isBinary: added === "-",
  }));
  const patch = await mirror.run([...DIFF, "--patch", "-M", ...range], { maxBytes: MAX_DIFF_BYTES });
  if (patch.code !== 0) throw mirror.failure(patch);
  const { output, isCut } = patch;
  // At a line's end, so that no half of a secret escapes masking.
  return { commits, files, diff: isCut ? output.subarray(0, output.lastIndexOf("\n") + 1) : output, isCut };
}

/** On one line, since a line break in a name could pass for the next file. */
export function describeFile({ path, added, removed, isBinary }: Changes["files"][number]): string {
  return `${path.replaceAll("\n", "\\n")} ${isBinary ? "(binary)" : `+${added} -${removed}`}`;
}

export async function markersIn(mirror: Mirror, from: string, to: string): Promise<string[]> {
  const range = [await mergeBase(mirror, from, to), to];
  const touched = await mirror.text([...DIFF, "--raw", "-z", "-M", "--text", `-G${MARKER}`, ...range]);
  const markers = async (blob = ""): Promise<number> =>
    /^0+$/.test(blob) ? 0 : ((await mirror.text(["cat-file", "blob", blob])).match(RegExp(MARKER, "gm"))?.length ?? 0);
  const paths: string[] = [];
  for (const [, before, after, path = ""] of touched.matchAll(
    /:\d+ \d+ (\w+) (\w+) (?:R\d+\0[^\0]+|\w)\0([^\0]+)\0/g,
  )) {
    if ((await markers(after)) > (await markers(before))) paths.push(path);
  }
  return paths;
}

async function mergeBase(mirror: Mirror, from: string, to: string): Promise<string> {
  const base = await mirror.find(["merge-base", commitId(from), commitId(to)]);
  if (base) return base;
  throw new Problem(`${to.slice(0, 7)} shares no history with the repository.`, "Start from one of its commits.");
}
