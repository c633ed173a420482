// Where officeparser's reading of a page would put a figure in the wrong place.
import type { Node } from "./markup/markdown.ts";

/** Each run is compared with every other. */
const MOST_RUNS = 2000;

export function runsOf(node: Node): Node[] {
  return node.type === "text" ? [node] : (node.children ?? []).flatMap(runsOf);
}

/** Whether raised or lowered text was taken for a line of its own: it is small, and stands within a larger run. */
export function hasStrayText(blocks: Node[]): boolean {
  const runs = blocks.flatMap(runsOf).slice(0, MOST_RUNS);
  return runs.some(({ bounds: own, formatting }) => {
    if (!own || formatting?.superscript || formatting?.subscript) return false;
    return runs.some(({ bounds: host }) => {
      if (!host || own.height > 0.85 * host.height) return false;
      const shift = Math.abs((own.baseline ?? 0) - (host.baseline ?? 0)) / host.height;
      return shift > 0.2 && shift < 0.6 && own.x > host.x && own.x < host.x + host.width + 1;
    });
  });
}

interface Column {
  cells: Node[];
  rows: Set<Node>;
  left: number;
  right: number;
}

/**
 * officeparser finds columns by their left edges, so amounts that are set to the right fall into several, away from
 * their heading. Neighbours that overlap, and share no row, are one column.
 */
export function joinColumns(table: Node): void {
  const found: Column[] = [];
  for (const row of table.children ?? []) {
    for (const cell of row.children ?? []) {
      if (cell.type !== "cell" || !cell.text?.trim()) continue;
      const { col, colSpan = 1, rowSpan = 1 } = cell.metadata ?? {};
      // Only a table that the file itself declares has spans.
      if (col === undefined || !cell.bounds || colSpan * rowSpan > 1) return;
      const { x, width } = cell.bounds;
      found[col] = merged(found[col], { cells: [cell], rows: new Set([row]), left: x, right: x + width });
    }
  }
  const columns: Column[] = [];
  const filled = found.filter(Boolean);
  for (const column of filled) {
    const last = columns.at(-1);
    if (last && column.left < last.right && last.rows.isDisjointFrom(column.rows)) merged(last, column);
    else columns.push(column);
  }
  if (columns.length === filled.length) return;
  for (const [col, { cells }] of columns.entries())
    for (const cell of cells) Object.assign(cell.metadata ?? {}, { col });
  for (const row of table.children ?? []) row.children = row.children?.filter(({ text }) => text?.trim());
}

function merged(into: Column | undefined, other: Column): Column {
  if (!into) return other;
  into.cells.push(...other.cells);
  for (const row of other.rows) into.rows.add(row);
  return Object.assign(into, { left: Math.min(into.left, other.left), right: Math.max(into.right, other.right) });
}
