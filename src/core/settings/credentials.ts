// Finds credentials that are written out in a value, where a `${NAME}` belongs.
import { takesSecrets } from "../../config/changeable.ts";
import { VARIABLE } from "../../config/mcp.ts";
import { leavesOf, type Path } from "../../config/tree.ts";
import { MASK, Secrets } from "../../lib/secrets.ts";

/** How well-known services begin their keys. */
const KNOWN_KEY =
  /\b(gh[pousr]_|github_pat_|glpat-|sk[-_]|xox[a-z]-|AKIA|AIza|eyJ|ntn_|lin_api_|hf_)(?=[\w-]*\d)[\w-]{16,}|\bBearer \S{8,}/;
/** A long run of letters and digits, as some servers take in their address. */
const KEY_IN_URL = /^https?:\/\/(?:[^/]*\/.*?)?\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}/i;

/** The paths of the texts that look like one, or hold one that `known` has. */
export function literalCredentials(value: unknown, path: Path, known: Secrets): Path[] {
  const holdsOne = ([leaf, texts]: [Path, unknown]): boolean =>
    [texts].flat().some((text, index, all) => {
      if (typeof text !== "string") return false;
      const own = text.replace(VARIABLE, "$2");
      if (own.includes(MASK) || known.redact(own) !== own || KNOWN_KEY.test(own)) return true;
      if (!takesSecrets(leaf)) return false;
      if (leaf.at(-3) === "secrets" && leaf.at(-1) === "value") return own !== "";
      // In a list of arguments, a flag or a variable names the value.
      const [, inline, rest] = /^-*([\w-]+)(?:=|: )(.*)/s.exec(own) ?? [];
      const flag = !own.startsWith("-") && /^--([\w-]+)$/.exec(String(all[index - 1]))?.[1];
      const named = new Secrets();
      named.collect([
        { [(flag || leaf.at(-1) || "").replaceAll("-", "_")]: own },
        inline && { [inline.replaceAll("-", "_")]: rest },
      ]);
      return named.redact(own) !== own || KEY_IN_URL.test(own);
    });
  return leavesOf(value, path)
    .filter(holdsOne)
    .map(([leaf]) => leaf);
}

/** A name for the secret that belongs at a path, such as GITHUB_AUTHORIZATION. */
export function secretNameFor(path: Path): string {
  const last = path.at(-1) ?? "";
  const owner = path[path[1] === "secrets" ? 2 : path.length > 2 ? 1 : 0];
  const words = path.at(-2) === "env" ? [last] : [owner, /^(args|url|value)$/.test(last) ? "key" : last];
  return words
    .join("_")
    .replace(/(?<=[a-z])(?=[A-Z])|\W+|^(?=\d)/g, "_")
    .toUpperCase()
    .slice(0, 48);
}
