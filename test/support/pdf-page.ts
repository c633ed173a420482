import { PDFiumLibrary } from "@hyzyla/pdfium";

/** The text of a PDF's first page, and for each column of its pixels, how many have a colour that `counts`. */
export async function firstPageOf(pdf: Uint8Array, counts = (colour: Uint8Array) => colour[1] < 128) {
  const library = await PDFiumLibrary.init();
  const document = await library.loadDocument(pdf);
  const text = document.getPage(0).getText();
  const { data, width } = await document.getPage(0).render({ scale: 1, render: "bitmap" });
  document.destroy();
  library.destroy();
  const columns: number[] = new Array(width).fill(0);
  for (let at = 0; at < data.length; at += 4) if (counts(data.subarray(at, at + 3))) columns[(at / 4) % width]++;
  return { text, columns };
}
