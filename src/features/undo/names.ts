import { code } from "../../lib/text/fence.ts";
import { count, cutMiddle } from "../../lib/text/words.ts";

const LONGEST_NAME = 50;

/** Paths in the workspace, for one line. Where there are too many, a folder stands for what is in it. */
export function listPaths(paths: string[], most: number): string {
  const named = (path: string): string => code(cutMiddle(path, LONGEST_NAME));
  const groups = [...Map.groupBy(paths.toSorted(), (path) => (paths.length > most ? path.split("/")[0] : path))];
  const shown = groups.slice(0, most);
  const names = shown.map(([top, [first = "", ...others]]) =>
    others.length > 0 ? `${count(others.length + 1, "file")} in ${named(`${top}/`)}` : named(first),
  );
  const more = groups.slice(most).reduce((sum, [, group]) => sum + group.length, 0);
  return names.join(", ") + (more > 0 ? ` and ${more.toLocaleString("en-US")} more` : "");
}
