// What officeparser does not tell of a page, or only after decoding every picture: pictures, notes and struck text.
import { comment, note } from "./markup/marks.ts";
import type { Pdfium } from "./pdfium.ts";

/** `top` is in points from the top of the page as it is shown. */
export interface Finding {
  top: number;
  kind: "picture" | "note" | "struck";
  text: string;
}

export interface Survey {
  /** Line by line, without columns. */
  text: string;
  /** How many things are drawn on it. */
  objects: number;
  /** From the top down. */
  findings: Finding[];
}

/** In points from the bottom left of the page. */
interface Box {
  left: number;
  bottom: number;
  right: number;
  top: number;
}

const OBJECT = { path: 2, image: 3, form: 5 };
const ANNOTATION = { link: 2, freeText: 3, strikeOut: 12, stamp: 13, ink: 15, popup: 16, file: 17, widget: 20 };
/** Highlights and the two kinds of underline. */
const TEXT_MARKUP = [9, 10, 11];
const THICKEST_LINE = 3;
/** Through large letters. The bounds of a stroke are twice as thick as it is. */
const THICKEST_STRIKE = 10;
const SMALLEST_DRAWING = 20;

export function survey(pdfium: Pdfium, document: number, index: number): Survey {
  const page = pdfium.call("FPDF_LoadPage", document, index);
  if (!page) return { text: "", objects: 0, findings: [{ top: 0, kind: "note", text: note("This page is damaged") }] };
  const letters = pdfium.call("FPDFText_LoadPage", page);
  try {
    return new Surveyor(pdfium, page, letters).survey();
  } finally {
    pdfium.call("FPDFText_ClosePage", letters);
    pdfium.call("FPDF_ClosePage", page);
  }
}

class Surveyor {
  readonly #pdfium: Pdfium;
  readonly #page: number;
  readonly #letters: number;
  readonly #findings: Finding[] = [];
  readonly #pictures: Box[] = [];
  #objects = 0;

  constructor(pdfium: Pdfium, page: number, letters: number) {
    this.#pdfium = pdfium;
    this.#page = page;
    this.#letters = letters;
  }

  survey(): Survey {
    const pdfium = this.#pdfium;
    for (const object of this.#list("FPDFPage_CountObjects", "FPDFPage_GetObject", this.#page)) this.#object(object);
    for (const annotation of this.#list("FPDFPage_GetAnnotCount", "FPDFPage_GetAnnot", this.#page)) {
      this.#annotation(annotation);
      pdfium.call("FPDFPage_CloseAnnot", annotation);
    }
    // A scan may be stored in strips, and a drawing is many shapes, so what stands at one height is one picture.
    let floor = Infinity;
    for (const box of this.#pictures.sort((a, b) => b.top - a.top)) {
      if (box.top < floor - THICKEST_LINE) this.#found(box, "picture", "");
      floor = Math.min(floor, box.bottom);
    }
    const text = this.#text(0, pdfium.call("FPDFText_CountChars", this.#letters));
    return { text, objects: this.#objects, findings: this.#findings.sort((a, b) => a.top - b.top) };
  }

  #list(count: string, get: string, owner: number): number[] {
    return Array.from({ length: this.#pdfium.call(count, owner) }, (_, index) => this.#pdfium.call(get, owner, index));
  }

  #found({ left, top }: Box, kind: Finding["kind"], text: string): void {
    const pdfium = this.#pdfium;
    const size = ["FPDF_GetPageWidth", "FPDF_GetPageHeight"].map((name) => pdfium.call(name, this.#page));
    const [, y = 0] = pdfium.numbers(Int32Array, 2, (at) =>
      pdfium.call("FPDF_PageToDevice", this.#page, 0, 0, ...size, 0, left, top, at, at + 4),
    );
    this.#findings.push({ top: y, kind, text });
  }

  /** `outer` is the box of the group that it is in, whose members have coordinates of their own. */
  #object(object: number, outer?: Box): void {
    const pdfium = this.#pdfium;
    const type = pdfium.call("FPDFPageObj_GetType", object);
    this.#objects++;
    if (!Object.values(OBJECT).includes(type)) return;
    const [left = 0, bottom = 0, right = 0, top = 0] = pdfium.numbers(Float32Array, 4, (at) =>
      pdfium.call("FPDFPageObj_GetBounds", object, at, at + 4, at + 8, at + 12),
    );
    const box = { left, bottom, right, top };
    if (type === OBJECT.form) {
      for (const member of this.#list("FPDFFormObj_CountObjects", "FPDFFormObj_GetObject", object)) {
        this.#object(member, outer ?? box);
      }
    } else if (type === OBJECT.image || this.#isDrawing(object, box)) this.#pictures.push(outer ?? box);
    else if (!outer && top - bottom <= THICKEST_STRIKE) this.#strike(box);
  }

  /** Rules, frames and shading are not: they are simple, and grey or behind text. */
  #isDrawing(path: number, box: Box): boolean {
    const pdfium = this.#pdfium;
    if (Math.min(box.right - box.left, box.top - box.bottom) < SMALLEST_DRAWING) return false;
    const colour = pdfium.numbers(Int32Array, 3, (at) =>
      pdfium.call("FPDFPageObj_GetFillColor", path, at, at + 4, at + 8, at + 12),
    );
    const isPlain = Math.max(...colour) - Math.min(...colour) < 64 && pdfium.call("FPDFPath_CountSegments", path) <= 5;
    return !isPlain && !this.#textIn(box).trim();
  }

  /** A line strikes text out if it runs through the middle of the letters, and ends where they do. */
  #strike(line: Box): void {
    const pdfium = this.#pdfium;
    const y = (line.top + line.bottom) / 2;
    const crossed = (index: number): Box | undefined => {
      const [left = 0, top = 0, right = 0, bottom = 0] = pdfium.numbers(Float32Array, 4, (at) =>
        pdfium.call("FPDFText_GetLooseCharBox", this.#letters, index, at),
      );
      const [middle, height] = [(left + right) / 2, (y - bottom) / (top - bottom)];
      const isCrossed = middle > line.left && middle < line.right && height > 0.3 && height < 0.7;
      return isCrossed ? { left, top, right, bottom } : undefined;
    };
    const isGap = (index: number): boolean => pdfium.call("FPDFText_IsGenerated", this.#letters, index) === 1;
    let first = pdfium.call("FPDFText_GetCharIndexAtPos", this.#letters, (line.left + line.right) / 2, y, 8, 1);
    let last = first;
    if (first < 0 || !crossed(first)) return;
    while (crossed(first - 1) || (isGap(first - 1) && crossed(first - 2))) first--;
    while (crossed(last + 1) || (isGap(last + 1) && crossed(last + 2))) last++;
    const [start, end] = [crossed(first), crossed(last)];
    const text = this.#text(first, last - first + 1).trim();
    if (!start || !end || !text) return;
    const overhang = Math.max(start.left - line.left, line.right - end.right);
    const height = start.top - start.bottom;
    const isThin = line.top - line.bottom <= Math.max(THICKEST_LINE, height / 4);
    if (isThin && overhang < height) this.#found(line, "struck", text);
  }

  #annotation(annotation: number): void {
    const pdfium = this.#pdfium;
    const type = pdfium.call("FPDFAnnot_GetSubtype", annotation);
    if ([ANNOTATION.link, ANNOTATION.popup, ANNOTATION.widget].includes(type)) return;
    const [author, text = ""] = ["T", "Contents"].map((key) =>
      pdfium.lend(Buffer.from(`${key}\0`), (name) => pdfium.string("FPDFAnnot_GetStringValue", annotation, name)),
    );
    const box = boxOf(pdfium.numbers(Float32Array, 4, (at) => pdfium.call("FPDFAnnot_GetRect", annotation, at)));
    const lines = Array.from({ length: pdfium.call("FPDFAnnot_CountAttachmentPoints", annotation) }, (_, index) =>
      boxOf(
        pdfium.numbers(Float32Array, 8, (at) => pdfium.call("FPDFAnnot_GetAttachmentPoints", annotation, index, at)),
      ),
    );
    const marked = (): string[] => (lines.length > 0 ? lines : [box]).map((line) => this.#textIn(core(line)).trim());
    if (type === ANNOTATION.strikeOut) {
      for (const [index, words] of marked().entries())
        if (words) this.#found(core(lines[index] ?? box), "struck", words);
    }
    if (type === ANNOTATION.stamp || type === ANNOTATION.ink) this.#pictures.push(box);
    if (type === ANNOTATION.file) this.#found(box, "note", note("Attached file, not read", text));
    else if (TEXT_MARKUP.includes(type)) {
      this.#found(box, "note", note("Highlighted", marked().join(" ")) + (text && ` ${comment(author, text)}`));
    } else if (text.trim()) {
      this.#found(box, "note", type === ANNOTATION.freeText ? note("Typed on the page", text) : comment(author, text));
    }
  }

  #text(first: number, count: number): string {
    const pdfium = this.#pdfium;
    const text = pdfium.text(2 * count, (buffer) =>
      pdfium.call("FPDFText_GetText", this.#letters, first, count, buffer),
    );
    // PDFium's sign for a hyphen at the end of a line.
    return text.replaceAll("\ufffe", "-\n").replaceAll("\x02", "-\n");
  }

  #textIn({ left, top, right, bottom }: Box): string {
    const get = (buffer: number, count: number): number =>
      this.#pdfium.call("FPDFText_GetBoundedText", this.#letters, left, top, right, bottom, buffer, count);
    const count = get(0, 0);
    return this.#pdfium.text(2 * count, (buffer) => get(buffer, count));
  }
}

/** Around points, given as x and y by turns. */
function boxOf(points: number[]): Box {
  const [xs = [], ys = []] = [0, 1].map((axis) => points.filter((_, index) => index % 2 === axis));
  return { left: Math.min(...xs), right: Math.max(...xs), bottom: Math.min(...ys), top: Math.max(...ys) };
}

/** Without the edges, which touch the neighbouring letters. */
function core({ left, right, bottom, top }: Box): Box {
  const third = (top - bottom) / 3;
  return { left: left + 1, right: right - 1, bottom: bottom + third, top: top - third };
}
