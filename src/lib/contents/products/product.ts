import { deserialize, serialize } from "node:v8";
import { count, cut } from "../../text/words.ts";

const MOST_WARNINGS = 20;

export interface Product {
  kind: "product";
  bytes: Uint8Array;
  /** What it shows, for a model that cannot see it. */
  summary?: string;
  warnings?: string[];
}

/** A text, with the files that it names. A helper opens none itself, since their secrets must be masked first. */
export interface Material {
  text: string;
  files?: Map<string, Uint8Array>;
  /** The text is CSV, not Markdown. */
  isData?: boolean;
}

export function pack(material: Material): Uint8Array {
  return serialize(material);
}

/** Takes bare text too: what V8 serialises starts with a byte that UTF-8 never has. */
export function unpack(input: Buffer): Material {
  return input[0] === 0xff ? deserialize(input) : { text: input.toString() };
}

/** A value, as a warning or an error names it. */
export function quote(value: unknown): string {
  return cut(JSON.stringify(value), 60);
}

/** A tool's result: what was `done`, and all that the model should know about the product. */
export function resultOf(done: string, { summary, warnings = [] }: Omit<Product, "kind" | "bytes">): string {
  const shown = warnings.slice(0, MOST_WARNINGS).map((warning) => `Warning: ${warning}`);
  const more = warnings.length > shown.length && `And ${count(warnings.length - shown.length, "more warning")}.`;
  return [done, summary, ...shown, more].filter(Boolean).join("\n");
}
