// Rows as sqlite3 prints them.
import { Unsupported } from "./tool.ts";

export type Value = bigint | number | string | Uint8Array | null;

export interface Style {
  mode: string;
  headers?: boolean;
  separator: string;
  nullText: string;
}

/** Each mode's rules above, within and below a table, as left, line, middle and right, and then its bar. */
const FRAMES: Record<string, string[]> = {
  markdown: ["", "|-||", "", "|"],
  table: ["+-++", "+-++", "+-++", "|"],
  box: ["┌─┬┐", "├─┼┤", "└─┴┘", "│"],
};

export function setMode(style: Style, mode: string): void {
  if (!/^(list|csv|tabs|json|line|columns?|markdown|table|box)$/.test(mode))
    throw new Unsupported(`${mode} is not supported`);
  style.mode = mode;
  style.separator = { csv: ",", tabs: "\t", list: "|" }[mode] ?? style.separator;
}

export function print(names: string[], rows: Value[][], { mode, headers, separator, nullText }: Style): string[] {
  if (rows.length === 0) return [];
  if (mode === "json") {
    const json = (value: Value): string =>
      value === null
        ? "null"
        : typeof value === "object" || typeof value === "string"
          ? JSON.stringify(textOf(value))
          : textOf(value);
    return [
      `[${rows.map((row) => `{${row.map((value, at) => `${json(names[at] ?? "")}:${json(value)}`)}}`).join(",\n")}]`,
    ];
  }
  const quoted = (text: string): string =>
    mode === "csv" && (/^$|[^!#-&(-~]/.test(text) || text.includes(separator))
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  const cells = rows.map((row) => row.map((value) => (value === null ? nullText : quoted(textOf(value)))));
  if (/list|csv|tabs/.test(mode))
    return [...(headers ? [names.map(quoted)] : []), ...cells].map((row) => row.join(separator));
  if (mode === "line") {
    const width = Math.max(5, ...names.map((name) => name.length));
    return [
      cells.map((row) => row.map((text, at) => `${names[at]?.padStart(width)} = ${text}`).join("\n")).join("\n\n"),
    ];
  }
  const widths = names.map((name, at) =>
    cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), name.length),
  );
  const padded = (row: string[]): string[] => row.map((text, at) => text.padEnd(widths[at] ?? 0));
  const [above, within, below, bar] = FRAMES[mode] ?? [];
  if (!bar) {
    const head = headers === false ? [] : [names, widths.map((width) => "-".repeat(width))];
    return [...head, ...cells].map((row) => padded(row).join("  "));
  }
  const rule = ([left, line = "", middle, right]: string = ""): string[] =>
    left ? [left + widths.map((width) => line.repeat(width + 2)).join(middle) + right] : [];
  const framed = (row: string[]): string => `${bar} ${padded(row).join(` ${bar} `)} ${bar}`;
  const centred = names.map((name, at) => " ".repeat(((widths[at] ?? 0) - name.length) / 2) + name);
  return [...rule(above), framed(centred), ...rule(within), ...cells.map(framed), ...rule(below)];
}

function textOf(value: NonNullable<Value>): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value !== "number") return String(value);
  const rounded = Number(value.toPrecision(15));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e15);
  return (isPlain ? String(rounded) : rounded.toExponential())
    .replace(/^-?\d+(?=e|$)/, "$&.0")
    .replace(/(?<=e.)\d$/, "0$&");
}
