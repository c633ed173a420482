// Lays blocks out on slides. A slide does not grow, so what does not fit goes on to the next, under the same title.
import { cut, oneLine } from "../../text/words.ts";
import { type Block, type Run, runsIn, type Table, type Text, textOf } from "./markdown.ts";
import { type Fitted, fitTable, PADDING, wrap } from "./measure.ts";
import { fit, type Picture, type Report, type Size } from "./report.ts";

/** In points, like every length here. */
export interface Box extends Size {
  x: number;
  y: number;
}

export interface Paragraph extends Text {
  size: number;
}

export type Shape = { box: Box } & (
  | { kind: "text"; paragraphs: Paragraph[] }
  | { kind: "table"; table: Fitted; heights: number[] }
  | { kind: "picture"; picture: Picture; run: Run }
);

export interface Slide {
  title?: Paragraph;
  shapes: Shape[];
}

export const SLIDE = { width: 960, height: 540 };
export const TITLE: Box = { x: 50, y: 24, width: 860, height: 76 };
export const BODY: Box = { x: 50, y: 108, width: 860, height: 402 };
export const INDENT = 32;
/** Above each paragraph, and each other shape. */
export const GAP = 8;
export const LINE_HEIGHT = 1.25;
export const DEEPEST = 8;
const SIZES = { text: 18, heading: 20, code: 14, figure: 13 };
const TITLE_SIZES = [30, 26, 22, 18];
/** A picture is not shrunk below this to share a slide. */
const LEAST_PICTURE = 230;
/** Slides are seen from further away than pages. */
const ZOOM = 1.7;

export function layOut({ blocks, pictureAt }: Report): Slide[] {
  const deck = new Deck();
  const levels = blocks.flatMap((block) => (block.kind === "heading" && block.depth === 0 ? (block.level ?? 1) : []));
  // The two highest levels that the text uses open slides.
  const opening = [...new Set(levels)].sort().slice(0, 2);
  const opens = (block: Block): boolean =>
    block.kind === "rule" || (block.kind === "heading" && block.depth === 0 && opening.includes(block.level ?? 1));
  for (const [index, block] of blocks.entries()) {
    if (block.kind === "rule") deck.turn();
    else if (block.kind === "table") deck.addTable(block);
    else if (opens(block)) deck.open(block);
    else if (block.kind !== "figure") deck.addText(block);
    // A slide's text and cells cannot hold pictures, so those follow them.
    for (const run of runsIn(block)) {
      if (!run.picture) continue;
      const next = blocks.slice(index + 1, index + 6);
      const rest = next.slice(0, [...next.map(opens), true].indexOf(true));
      deck.addPicture(
        pictureAt(run.picture),
        run,
        rest.reduce((sum, each) => sum + heightOf(each), 0),
      );
    }
  }
  const slides = deck.slides.filter(({ title, shapes }) => title || shapes.length > 0);
  return slides.length > 0 ? slides : [{ shapes: [] }];
}

function linesOf({ runs, depth, size }: Paragraph): Run[][] {
  return wrap(runs, (BODY.width - Math.min(depth, DEEPEST) * INDENT - 2 * PADDING) / size);
}

function heightOf(block: Block): number {
  if (block.kind !== "text") return Infinity;
  return GAP + linesOf({ ...block, size: SIZES.text }).length * SIZES.text * LINE_HEIGHT;
}

class Deck {
  readonly slides: Slide[] = [];
  #slide: Slide = { shapes: [] };
  /** The height that the slide has left. */
  #left = 0;

  constructor() {
    this.turn();
  }

  /** A heading that is too long for a title stands in full below it. */
  open(heading: Text): void {
    const runs = heading.runs.map((run) => ({ ...run, bold: true }));
    const size = TITLE_SIZES.find((each) => wrap(runs, TITLE.width / each).length * each * LINE_HEIGHT <= TITLE.height);
    const short = [{ text: cut(oneLine(textOf(runs)), 60), bold: true }];
    this.turn({ ...heading, runs: size ? runs : short, size: size ?? 22 });
    if (!size) this.addText(heading);
  }

  addText(block: Text): void {
    const isHeading = block.kind === "heading";
    const runs = isHeading ? block.runs.map((run) => ({ ...run, bold: true })) : block.runs;
    let paragraph: Paragraph = { ...block, runs, size: SIZES[block.kind] };
    const line = paragraph.size * LINE_HEIGHT;
    const lines = linesOf(paragraph);
    // A short paragraph stays whole, and a heading stays with what follows it.
    this.#need(GAP + line * (isHeading ? lines.length + 3 : lines.length > 6 ? 3 : lines.length));
    while (true) {
      const taken = lines.splice(0, Math.floor((this.#left - GAP) / line));
      const last = this.#slide.shapes.at(-1);
      const box = this.#take(GAP + taken.length * line);
      const part = { ...paragraph, runs: joined(taken) };
      if (
        last?.kind === "text" &&
        ![block.kind, last.paragraphs[0]?.kind].some((kind) => kind === "code" || kind === "figure")
      ) {
        last.paragraphs.push(part);
        last.box.height += box.height;
      } else this.#slide.shapes.push({ kind: "text", box, paragraphs: [part] });
      if (lines.length === 0) return;
      paragraph = { ...paragraph, item: undefined };
      this.turn(this.#slide.title);
    }
  }

  addTable(whole: Table): void {
    for (const table of fitTable(whole, BODY.width, [16, 14, 12])) {
      const line = table.size * LINE_HEIGHT;
      const tallness = (row: Run[][][]): number => Math.max(...row.map(({ length }) => length), 1) * line + 2 * PADDING;
      const wrapped = table.rows.map((row) =>
        row.map((runs, column) => wrap(runs, ((table.widths[column] ?? 0) - 2 * PADDING) / table.size)),
      );
      // A header that would fill the slides is not repeated.
      const header = tallness(wrapped[0] ?? []) < BODY.height / 3 ? wrapped.splice(0, 1) : [];
      const room = BODY.height - GAP - header.reduce((sum, row) => sum + tallness(row), 0);
      // A row that is taller than a slide becomes several.
      const most = Math.floor((room - 2 * PADDING) / line);
      const rows = wrapped.flatMap((row) =>
        Array.from({ length: Math.ceil(Math.max(...row.map(({ length }) => length)) / most) }, (_, part) =>
          row.map((lines) => lines.slice(part * most, (part + 1) * most)),
        ),
      );
      const height = (some: Run[][][][]): number => some.reduce((sum, row) => sum + tallness(row), GAP);
      // A short table stays whole.
      this.#need(height([...header, ...rows.slice(0, rows.length > 6 ? 2 : 6)]));
      while (true) {
        const shown = [...header, ...rows.splice(0, 1)];
        while (rows.length > 0 && height([...shown, ...rows.slice(0, 1)]) <= this.#left)
          shown.push(...rows.splice(0, 1));
        const width = table.widths.reduce((sum, each) => sum + each);
        const { x, y, height: taken } = this.#take(height(shown));
        const box = { x: table.rtl ? x + BODY.width - width : x, y: y + GAP, width, height: taken - GAP };
        const part = { ...table, rows: shown.map((row) => row.map(joined)) };
        this.#slide.shapes.push({ kind: "table", box, table: part, heights: shown.map(tallness) });
        this.#take(GAP);
        if (rows.length === 0) break;
        this.turn(this.#slide.title);
      }
    }
  }

  /** `following` is the height of the rest of the section, for which the picture leaves room if it can. */
  addPicture(picture: Picture, run: Run, following: number): void {
    const caption: Text = { kind: "figure", runs: [{ text: run.text }], depth: 0 };
    const lines = run.text ? Math.min(4, linesOf({ ...caption, size: SIZES.figure }).length) : 0;
    const below = lines && GAP + lines * SIZES.figure * LINE_HEIGHT + 1;
    const least = Math.min(LEAST_PICTURE, fit(picture, BODY, ZOOM).height);
    this.#need(GAP + least + below);
    const room = this.#left - GAP - below;
    const size = fit(picture, { ...BODY, height: room - following > least ? room - following - 1 : room }, ZOOM);
    const { y } = this.#take(GAP + size.height);
    const box = { ...size, x: (SLIDE.width - size.width) / 2, y: y + GAP };
    this.#slide.shapes.push({ kind: "picture", box, picture, run });
    if (run.text) this.addText(caption);
  }

  #need(height: number): void {
    if (height > this.#left && this.#slide.shapes.length > 0) this.turn(this.#slide.title);
  }

  #take(height: number): Box {
    const y = BODY.y + BODY.height - this.#left;
    this.#left -= height;
    return { ...BODY, y, height };
  }

  turn(title?: Paragraph): void {
    this.#slide = { title, shapes: [] };
    this.slides.push(this.#slide);
    this.#left = BODY.height;
  }
}

/** Lines as runs again, for PowerPoint to wrap by itself. */
function joined(lines: Run[][]): Run[] {
  const runs: Run[] = [];
  const looks = ["bold", "italic", "struck", "code", "link"] as const;
  for (const word of lines.flat()) {
    const last = runs.at(-1);
    if (last && looks.every((look) => last[look] === word[look])) last.text += word.text;
    else runs.push({ ...word });
  }
  const last = runs.at(-1);
  if (last) last.text = last.text.replace(/\n$/, "");
  return runs;
}
