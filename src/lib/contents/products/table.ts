import type { Product } from "./product.ts";

/** What a helper can make of a file, instead of reading it. Errors complete the sentence "It was not made because". */
export const PRODUCTS = {
  chart: () => import("./chart.ts"),
  docx: () => import("./docx.ts"),
  xlsx: () => import("./xlsx.ts"),
  wav: () => import("./wav.ts"),
} satisfies Record<string, () => Promise<{ make(input: Buffer): Promise<Product> }>>;
