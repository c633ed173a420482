// Checks the import rules of docs/architecture.md, type imports included. Run by `npm test`.
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A layer imports only those after it. `features` and `surfaces` are peers. */
const LAYERS = [["cli"], ["."], ["features", "surfaces"], ["core"], ["pi"], ["store"], ["config"], ["lib"]];
const IMPORT = /(?:\bfrom|\bimport|\bdeclare module)\s*\(?\s*"(\.[^"]*\.tsx?)"/g;

/** Paths are relative to src/. */
export type Imports = [from: string, to: string][];

export function importsIn(root: string): Imports {
  return globSync("**/*.{ts,tsx}", { cwd: root }).flatMap((from) =>
    [...readFileSync(join(root, from), "utf8").matchAll(IMPORT)].map(([, to = ""]): Imports[number] => [
      from,
      join(dirname(from), to),
    ]),
  );
}

export function violations(imports: Imports): string[] {
  const broken = imports.flatMap(([from, to]) => {
    const rule = ruleBrokenBy(from, to);
    return rule ? [`${from} imports ${to}: ${rule}`] : [];
  });
  // A folder's own files count apart from those of the folders in it.
  const ofFolders: Imports = imports.map(([from, to]) => [dirname(from), dirname(to)]);
  return [...broken, ...cycles("folders", ofFolders), ...cycles("files", imports)];
}

function ruleBrokenBy(from: string, to: string): string | undefined {
  const [[fromLayer, fromPart], [toLayer, toPart]] = [partsOf(from), partsOf(to)];
  const depth = (layer: string): number => LAYERS.findIndex((peers) => peers.includes(layer));
  if (fromLayer === "testing") return undefined;
  if (toLayer === "testing") return from.startsWith("cli/demo/") ? undefined : "only the demo uses testing/";
  if (depth(fromLayer) < 0) return `${fromLayer}/ is not a layer`;
  if (toLayer === "features" && fromLayer !== "features")
    return from === "app.ts" ? undefined : "only app.ts names a feature";
  if (fromLayer !== toLayer) return depth(toLayer) > depth(fromLayer) ? undefined : "imports point down";
  const arePeers = (toLayer === "features" || toLayer === "surfaces") && fromPart !== toPart;
  return arePeers ? `${toLayer} do not import each other` : undefined;
}

function partsOf(path: string): [layer: string, part?: string] {
  const [layer = ".", part] = dirname(path).split("/");
  return [layer, part];
}

function cycles(of: string, imports: Imports): string[] {
  const edges = Map.groupBy(imports, ([from]) => from);
  const done = new Set<string>();
  const visit = (node: string, path: string[]): string[] => {
    if (path.includes(node)) return [`${of} in a cycle: ${[...path.slice(path.indexOf(node)), node].join(" -> ")}`];
    if (done.has(node)) return [];
    done.add(node);
    const next = new Set(edges.get(node)?.map(([, to]) => to));
    next.delete(node);
    return [...next].flatMap((each) => visit(each, [...path, node]));
  };
  return [...edges.keys()].flatMap((node) => visit(node, []));
}

if (import.meta.main) {
  const found = violations(importsIn("src"));
  for (const violation of found) console.error(violation);
  process.exitCode = found.length > 0 ? 1 : 0;
}
