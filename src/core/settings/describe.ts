// A change in words, for the person who is to approve it.
import { settingAround } from "../../config/changeable.ts";
import { referencesIn } from "../../config/layers.ts";
import { isTree, leavesOf, type Path, type Tree, valueAt, withValue } from "../../config/tree.ts";
import type { Change } from "./changes.ts";
import { defaults } from "./sources.ts";

const RUNS_A_PROGRAM =
  "It runs a program on the bot's machine, outside any sandbox, which can read all that the bot can.";

/** `cautions` has the gravest first. `settings` are those before the change. */
export function describeChange(
  { path, before, after }: Change,
  settings: Tree,
): { lines: string[]; cautions: string[] } {
  const byDefault = JSON.stringify(valueAt(defaults(), path));
  const shown = (value: unknown): string =>
    JSON.stringify(value) ?? (byDefault ? `${byDefault} (the default)` : "not set");
  const result = withValue(settings, path, after);
  const dropped = isTree(after) ? leavesOf(before, path).filter(([leaf]) => valueAt(result, leaf) === undefined) : [];
  const lines = [path.join("."), `Old: ${shown(before)}`, `New: ${shown(after)}`];
  if (dropped.length > 0) lines.push(`No longer set: ${dropped.map(([leaf]) => leaf.join(".")).join(", ")}`);

  // The whole of each setting counts, since a new address also moves the secrets that were there before.
  const touched = [...leavesOf(after, path), ...leavesOf(before, path)].flatMap(([leaf]) => settingAround(leaf) ?? []);
  const cautions = touched.flatMap(({ path: around, caution }) => {
    const setting = valueAt(result, around);
    if (setting === undefined && around[0] !== "hold") return [];
    const field = (name: string): unknown => valueAt(setting, [name]);
    const isFree = ["allow", "autoApprove", "alwaysAllow"].some((name) => String(field(name) ?? ""));
    return [
      field("command") !== undefined && RUNS_A_PROGRAM,
      ...referencesIn(setting, around).map(
        ({ name, path: at }) => `The secret ${name} ${whereTo(setting, around, at)}.`,
      ),
      caution,
      field("trusted") === true && "What it returns is trusted, so it can set off other tools without a go-ahead.",
      isFree && "The tools that it allows run without a go-ahead.",
      field("tier") === "guest" && "Guests are anyone who can write in an agent's public channel.",
      valueAt(setting, ["members", "everyone"]) === true && "Everyone in the server becomes a member.",
    ];
  });
  return { lines, cautions: [...new Set(cautions.filter((each) => each !== false && each !== ""))] as string[] };
}

function whereTo(setting: unknown, around: Path, at: Path): string {
  const texts = leavesOf(setting, around).filter(([leaf]) => leaf.length <= around.length + 1);
  const named = (pattern: RegExp): unknown[] =>
    texts.filter(([leaf]) => pattern.test(leaf.at(-1) ?? "")).map(([, text]) => text);
  const [program] = named(/^command$/);
  const addresses = named(/^site$|url$/i);
  if (program) return `is given to the program ${program}`;
  return addresses.length > 0 ? `is sent to ${addresses.join(" and ")}` : `is used as ${at.join(".")}`;
}
