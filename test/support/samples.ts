import { crc32, deflateSync } from "node:zlib";
import { encode } from "fast-png";

export function png(width: number, height: number): Buffer {
  const data = Uint8Array.from({ length: width * height }, (_, index) => (index % width) % 256);
  return Buffer.from(encode({ width, height, data, channels: 1 }));
}

/** A blank PNG, which is tiny on disk whatever its size. An interlaced one has to be decoded whole. */
export function blankPng(side: number, { interlaced = false } = {}): Buffer {
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, ...data: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return [number(body.length - 4), body, number(crc32(body))];
  };
  // Two colours at a bit a pixel, of which the first is transparent, so that each pixel unpacks to four bytes.
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...chunk("IHDR", number(side), number(side), Buffer.from([1, 3, 0, 0, Number(interlaced)])),
    ...chunk("PLTE", Buffer.alloc(6)),
    ...chunk("tRNS", Buffer.alloc(1)),
    ...chunk("IDAT", deflateSync(Buffer.alloc(side * Math.ceil(side / 8 + (interlaced ? 4 : 1))))),
    ...chunk("IEND"),
  ]);
}

/** A PDF with one line of text on each page. */
export function pdf(...pages: string[]): Buffer {
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages.flatMap((text, index) => {
      const drawing = `BT 0 TL /F1 12 Tf 50 700 Td (${text}) Tj ET`;
      const resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>";
      return [
        `<< /Type /Page /Parent 2 0 R ${resources} /Contents ${5 + 2 * index} 0 R >>`,
        `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + trailer);
}
