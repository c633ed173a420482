// Lays settings.json under roundtable.config.ts. In the former, `${NAME}` is a stored secret and never a variable of
// the environment, so no setting made by chat can name one of the bot's own credentials.
import { Problem } from "../lib/problem.ts";
import { settingAround, takesSecrets, touchesChangeable } from "./changeable.ts";
import { VARIABLE } from "./mcp.ts";
import { CONFIG_FILE, SETTINGS_FILE } from "./names.ts";
import type { Stored } from "./stored.ts";
import { isTree, isUnder, leavesOf, mapTexts, type Path, type Tree, valueAt, withValue } from "./tree.ts";

/** What a config was made from. */
export interface Layers extends Stored {
  /** What roundtable.config.ts exports. */
  written: Tree;
}

/** These say where an entry's credentials go, or what runs with them. */
const DIRECTS = /^(url|(base|api|server|http)Url|command|args|env|cwd|headers|oauth|site)$/;
const CARRIES = /^(url|(server|http)Url|command|apiKey|token|value)$/;

/** What the config file sets. An empty section sets nothing, and nor does the "" of an `env()`. */
export function fixedIn({ mcpServers, ...written }: Tree): [Path, unknown][] {
  const all = [...leavesOf(written), ...leavesOf(mcpServers, ["mcp"])];
  return all.filter(([, value]) => value !== "" && !isTree(value));
}

/** The key of the config file that keeps `path` from being set elsewhere. */
function fixedBy(written: Tree, path: Path): string | undefined {
  const entry = path.slice(
    0,
    Math.max(
      0,
      path.findIndex((step, index) => index > 0 && DIRECTS.test(step)),
    ),
  );
  const isInTheWay = (fixed: Path): boolean =>
    fixed.slice(0, path.length).every((step, index) => step === path[index]) ||
    (entry.length > 0 && isUnder(fixed, entry) && CARRIES.test(fixed[entry.length] ?? ""));
  return fixedIn(written)
    .find(([fixed]) => isInTheWay(fixed))?.[0]
    .join(".");
}

export function requireFree(written: Tree, path: Path): void {
  const [key, fixed] = [path.join("."), fixedBy(written, path)];
  if (!fixed) return;
  const cause = fixed === key ? `it is set in ${CONFIG_FILE}` : `it goes with ${fixed}, which is set in ${CONFIG_FILE}`;
  throw new Problem(
    `config ${key}: ${cause}, and chat cannot override that file.`,
    `Change it there, or take ${fixed} out of it.`,
  );
}

/** The secrets that a value refers to. One with a default, as in `${NAME:-}`, is not `needed`. */
export function referencesIn(value: unknown, path: Path): { name: string; path: Path; needed: boolean }[] {
  const found: ReturnType<typeof referencesIn> = [];
  const note = (text: string, path: Path): string => {
    for (const [, name = "", fallback] of takesSecrets(path) ? text.matchAll(VARIABLE) : [])
      found.push({ name, path, needed: fallback === undefined });
    return text;
  };
  mapTexts(value, note, path);
  return found;
}

export function unsetIn(value: unknown, path: Path, secrets: Stored["secrets"]): string[] {
  const unset = referencesIn(value, path).filter(({ name, needed }) => needed && !Object.hasOwn(secrets, name));
  return [...new Set(unset.map(({ name }) => name))];
}

/** Why a value of settings.json is left out. A restored backup has no secrets, and the bot must start to be given them. */
export function whyIgnored({ written, settings, secrets }: Layers, path: Path): string | undefined {
  const fixed = isTree(valueAt(settings, path)) ? undefined : fixedBy(written, path);
  if (fixed) return `${CONFIG_FILE} sets ${fixed}`;
  const around = settingAround(path)?.path ?? path;
  const [name] = unsetIn(valueAt(settings, around), around, secrets);
  return name && `the secret ${name} is not set`;
}

/** The one object that the schema then reads. */
export function laidTogether(layers: Layers): Tree {
  const { written, settings, secrets } = layers;
  const secret = (name: string): string | undefined => (Object.hasOwn(secrets, name) ? secrets[name] : undefined);
  const filled = (text: string, path: Path): string => {
    if (!takesSecrets(path)) return text;
    const result = text.replace(VARIABLE, (_, name, fallback) => secret(name) ?? fallback);
    // The schema of an MCP server would fill that in from the environment.
    if (result.search(VARIABLE) < 0) return result;
    throw refusal(path, "filling in its secrets leaves another reference to one.", `Write each as a plain \${NAME}.`);
  };
  const unlessInEnv = (text: string): string =>
    text.replace(VARIABLE, (whole, name) => (!process.env[name] && secret(name)) || whole);
  let all: Tree = {
    ...written,
    mcp: mapTexts(written.mcp, unlessInEnv),
    mcpServers: mapTexts(written.mcpServers, unlessInEnv),
  };
  for (const [path, value] of leavesOf(settings)) {
    if (!(isTree(value) ? touchesChangeable(path) : settingAround(path)) || path.includes("__proto__"))
      throw refusal(
        path,
        `it is not a key that ${SETTINGS_FILE} may hold.`,
        `Correct its spelling, or move it to ${CONFIG_FILE}.`,
      );
    if (whyIgnored(layers, path) || (isTree(value) && valueAt(all, path) !== undefined)) continue;
    all = withValue(all, path, mapTexts(value, filled, path));
  }
  return all;
}

function refusal(path: Path, cause: string, fix: string): Problem {
  return new Problem(`config ${path.join(".")} in ${SETTINGS_FILE}: ${cause}`, fix);
}
