import type { Product } from "./product.ts";

/** What a helper can make of a file, instead of reading it. Errors complete the sentence "It was not made because". */
export const PRODUCTS = {
  chart: () => import("./chart.ts"),
  cells: () => import("./cells.ts"),
  svg: () => import("./svg.ts"),
  pictureList: () => import("./picture-list.ts"),
  docx: () => import("./docx.ts"),
  pdf: () => import("./pdf.ts"),
  pptx: () => import("./pptx.ts"),
  xlsx: () => import("./xlsx.ts"),
  wav: () => import("./wav.ts"),
} satisfies Record<string, () => Promise<{ make(input: Buffer): Promise<Product> }>>;
