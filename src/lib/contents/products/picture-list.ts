import { parseMarkdown, picturesIn } from "./markdown.ts";
import type { Product } from "./product.ts";

/** The pictures that Markdown names, as a JSON list. Parsing is a helper's work, since some texts take very long. */
export async function make(input: Buffer): Promise<Product> {
  return { kind: "product", bytes: Buffer.from(JSON.stringify(picturesIn(parseMarkdown(input.toString()).blocks))) };
}
