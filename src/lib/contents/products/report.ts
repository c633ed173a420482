// What Word, PDF and slides start from.
import { headerIn, sheetsOf, widthOf } from "./csv.ts";
import { type Block, isRtl, parseMarkdown, picturesIn, printable, runsIn, textOf } from "./markdown.ts";
import { unpack } from "./product.ts";

export interface Picture extends Size {
  /** Its file's name, which is unique in the report. */
  name: string;
  type: "png" | "jpg";
  bytes: Buffer;
}

/** In points. */
export interface Size {
  width: number;
  height: number;
}

export interface Report {
  title?: string;
  blocks: Block[];
  /** Chinese, Japanese and Korean share letters, and shape them differently. */
  language?: string;
  pictures: Picture[];
  pictureAt(source: string): Picture;
  warnings: string[];
}

export const COLOURS = {
  heading: "1F3864",
  link: "0563C1",
  dim: "595959",
  line: "BFC5D0",
  header: "E7ECF4",
  code: "F2F2F2",
};
/** A chart is drawn at twice the size at which its letters match the text's. */
const POINTS_A_PIXEL = 0.38;
const LANGUAGES = { "ja-JP": /[\p{sc=Hiragana}\p{sc=Katakana}]/u, "ko-KR": /\p{sc=Hangul}/u, "zh-CN": /\p{sc=Han}/u };

/** Its pictures come as PNG or JPEG. */
export function reportOf(input: Buffer): Report {
  const { text, files, isData } = unpack(input);
  const { blocks, warnings } = isData ? { blocks: tablesOf(text), warnings: [] } : parseMarkdown(text);
  if (blocks.length === 0) throw new Error("it is empty; write the report first");
  const sources = picturesIn(blocks);
  const pictures = sources.map((source, index) => {
    const bytes = files?.get(source);
    if (!bytes) throw new Error(`the picture ${source} is missing`);
    return pictureOf(Buffer.from(bytes), `image${index + 1}`);
  });
  const heading = blocks.find(({ kind }) => kind === "heading");
  return {
    ...{ blocks, warnings, pictures },
    title: heading && textOf(runsIn(heading)),
    language: Object.entries(LANGUAGES).find(([, letters]) => letters.test(text))?.[0],
    pictureAt: (source) => pictures[sources.indexOf(source)] as Picture,
  };
}

/** As large as it may be within `room`, up to `zoom` times its own size. */
export function fit({ width, height }: Size, room: Size, zoom = 1): Size {
  const scale = Math.min(zoom, room.width / width, room.height / height);
  return { width: width * scale, height: height * scale };
}

function pictureOf(bytes: Buffer, name: string): Picture {
  const sized = (type: Picture["type"], width: number, height: number): Picture => {
    return { name: `${name}.${type}`, type, bytes, width: width * POINTS_A_PIXEL, height: height * POINTS_A_PIXEL };
  };
  if (bytes[0] === 0x89) return sized("png", bytes.readUInt32BE(16), bytes.readUInt32BE(20));
  // A JPEG is a chain of segments, and the one that starts the frame has the size.
  let at = 2;
  while (![0xc0, 0xc1, 0xc2].includes(bytes.readUInt8(at + 1))) at += 2 + bytes.readUInt16BE(at + 2);
  return sized("jpg", bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5));
}

function tablesOf(csv: string): Block[] {
  const line = (text: string) => ({ runs: [{ text: printable(text) }], depth: 0, rtl: isRtl(text) });
  return sheetsOf(csv).flatMap(({ name, rows: all }): Block[] => {
    const filled = all.filter(widthOf);
    const body = filled.splice(headerIn(filled));
    const columns = Array.from({ length: body.reduce((most, row) => Math.max(most, widthOf(row)), 0) });
    const rows = body.map((row, at) =>
      columns.map((_, column) => [{ text: printable(row[column] ?? ""), bold: at === 0 }]),
    );
    return [
      ...(name ? [{ kind: "heading", level: 2, ...line(name) } as const] : []),
      ...filled.map((row) => ({ kind: "text", ...line(row.join(" ").trim()) }) as const),
      ...(rows.length > 0 ? [{ kind: "table", rows, aligns: [], depth: 0 } satisfies Block] : []),
    ];
  });
}
