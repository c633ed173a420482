// Nested settings, addressed by path. A list counts as one value.
export type Tree = Record<string, unknown>;
export type Path = readonly string[];

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(tree: unknown, path: Path): unknown {
  return path.reduce((node, step) => (isTree(node) && Object.hasOwn(node, step) ? node[step] : undefined), tree);
}

/** A copy with `value` at `path`. Undefined removes what is there, and the sections that this leaves empty. */
export function withValue(tree: unknown, [step = "", ...rest]: Path, value: unknown): Tree {
  const inner = rest.length > 0 ? withValue(valueAt(tree, [step]), rest, value) : value;
  const copy = { ...(isTree(tree) && tree), [step]: inner };
  if (value === undefined && Object.keys(inner ?? {}).length === 0) delete copy[step];
  return copy;
}

/** Every value with its path. An empty section counts as one. */
export function leavesOf(value: unknown, path: Path = []): [Path, unknown][] {
  if (isTree(value) && (path.length === 0 || Object.keys(value).length > 0))
    return Object.entries(value).flatMap(([step, inner]) => leavesOf(inner, [...path, step]));
  return value === undefined ? [] : [[path, value]];
}

/** Whether `path` is `start` or lies under it. In `start`, `*` stands for any name. */
export function isUnder(path: Path, start: Path): boolean {
  return start.length <= path.length && start.every((step, index) => step === "*" || step === path[index]);
}

/** A copy with each text changed, those in lists too. */
export function mapTexts(value: unknown, change: (text: string, path: Path) => string, path: Path = []): unknown {
  if (typeof value === "string") return change(value, path);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, path));
  if (!isTree(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([step, inner]) => [step, mapTexts(inner, change, [...path, step])]),
  );
}
