// officeparser's own Markdown has HTML, base64 and escapes in it, and leaves out comments and what is hidden.
import type { OfficeAttachment, OfficeContentNode, OfficeParserAST } from "officeparser";
import { oneLine } from "../../../text/words.ts";
import { bounded, comment, item, joined, note, type PictureMarks, type Run, runsText, table } from "./marks.ts";

export type Node = OfficeContentNode;
type Of<Type> = Extract<Node, { type: Type }>;

const INLINE = ["break", "code", "image"];
/** Warnings that mean something was not read. */
const LOSSES = /NOT_READ|LIMIT_EXCEEDED|EXTRACTION_FAILED/;

/** Writes the trees of one document. */
export class Markdown {
  readonly #pictures: PictureMarks;
  readonly #stored: (name: string) => Uint8Array | undefined;
  readonly #margins = new Map<string, () => string>();
  #attachments = new Map<string | undefined, OfficeAttachment>();

  /** `stored` gives a picture that the tree does not carry. */
  constructor(pictures: PictureMarks, stored: (name: string) => Uint8Array | undefined = () => undefined) {
    this.#pictures = pictures;
    this.#stored = stored;
  }

  body({ content, attachments, auxiliary, warnings }: OfficeParserAST): string {
    this.#attachments = new Map(attachments.map((each) => [each.name, each]));
    for (const [label, parts] of Object.entries({ header: auxiliary?.headers, footer: auxiliary?.footers })) {
      for (const part of parts ?? []) {
        const write = (): string => labelled(`Page ${label}`, this.#node(part));
        this.#margins.set(label + JSON.stringify(part.children), write);
      }
    }
    const losses = warnings.filter(({ code }) => LOSSES.test(code)).map(({ message }) => note("Left out", message));
    return joined([this.blocks(content), ...new Set(losses)]);
  }

  /** The headers and footers, each once. */
  margins(): string {
    return joined([...new Set([...this.#margins.values()].map((write) => write()))]);
  }

  blocks(nodes: Node[] = []): string {
    if (nodes.some(({ type }) => type === "text")) return this.#inline(nodes);
    return joined(nodes.map((node) => this.#node(node)));
  }

  #node(node: Node): string {
    if (node.type === "slide") return this.#slide(node);
    return (
      this.#own(node) +
      this.#asides(node)
        .map((aside) => ` ${aside}`)
        .join("")
    );
  }

  #own(node: Node): string {
    switch (node.type) {
      case "text":
        return node.text ?? "";
      case "break":
        return "\n";
      case "code":
        return node.metadata?.math ? `$${node.text}$` : (node.text ?? "");
      case "paragraph":
        return this.#words(node).trimEnd();
      case "heading": {
        const words = oneLine(this.#words(node));
        return words && `${"#".repeat(bounded(node.metadata?.level, 1, 6))} ${words}`;
      }
      case "list": {
        const { listType, marker, itemIndex = 0, indentation = 0, isTask, checked } = node.metadata ?? {};
        const label = isTask ? (checked ? "☒" : "☐") : listType === "ordered" ? (marker ?? `${itemIndex + 1}.`) : "-";
        const words = this.#words(node).trim();
        return words && item(indentation, label, words);
      }
      case "table":
        return this.#table(node);
      case "image":
        return this.#picture(node);
      case "chart":
        return `\n${chartOf(this.#attachments.get(node.metadata?.attachmentName)?.chartData)}\n`;
      case "comment":
        return comment(node.metadata?.author, this.#content(node));
      case "note":
        if (node.metadata?.slideNumber) return labelled("Speaker notes", this.#content(node));
        return note(node.metadata?.noteType === "endnote" ? "Endnote" : "Footnote", this.#content(node));
      case "embed":
        return note("Embedded page, not read", node.metadata?.url);
      default:
        return this.#content(node);
    }
  }

  #content({ children, text = "" }: Node): string {
    return children?.length ? this.blocks(children) : text;
  }

  #words({ children, text = "" }: Node): string {
    return children?.length ? this.#inline(children) : text;
  }

  #asides({ notes = [], comments = [] }: Node): string[] {
    return [...notes, ...comments].map((aside) => this.#node(aside));
  }

  #inline(nodes: Node[]): string {
    const runs = nodes.map((node): Run => {
      const after = this.#asides(node)
        .map((aside) => ` ${aside}`)
        .join("");
      if (node.type !== "text") {
        return { text: INLINE.includes(node.type) ? this.#own(node) : `\n${this.#own(node).trim()}\n`, after };
      }
      const { link, linkType, placeholder } = node.metadata ?? {};
      const isInternal = linkType === "internal" || /^[^:]*\.x?html?(#|$)/.test(link ?? "");
      return {
        ...node.formatting,
        text: node.text ?? "",
        address: isInternal ? undefined : link,
        isPrompt: placeholder,
        after,
      };
    });
    return runsText(runs);
  }

  #slide(slide: Of<"slide">): string {
    const { children = [], metadata } = slide;
    const title = children.find(({ type }) => type === "heading");
    const name = [`Slide ${metadata?.slideNumber}`, title && oneLine(this.#words(title))].filter(Boolean).join(": ");
    const rest = children
      .filter((node) => node !== title)
      .map((node): Node => (node.type === "heading" ? { ...node, type: "paragraph", metadata: {} } : node));
    const hidden = metadata?.hidden ? note("Hidden slide") : "";
    const onTitle = title ? this.#asides(title) : [];
    return joined([`## ${name}`, hidden, ...onTitle, this.blocks(rest), ...this.#asides(slide)]);
  }

  #table({ children = [] }: Node): string {
    const captions = children.filter(({ type }) => type !== "row");
    /** For each column, the row up to which a cell from above fills it. */
    const filled: number[] = [];
    const rows = children
      .filter(({ type }) => type === "row")
      .map((row, index) => {
        const cells: string[] = [];
        for (const cell of row.children ?? []) {
          const { col, colSpan, rowSpan = 1 } = cell.type === "cell" ? (cell.metadata ?? {}) : {};
          let column = Math.max(cells.length, bounded(col, 0, 1000));
          while ((filled[column] ?? 0) > index) column++;
          cells[column] = this.#node(cell);
          cells.length = column + bounded(colSpan, 1, 64);
          for (let each = column; each < cells.length; each++) filled[each] = index + rowSpan;
        }
        return cells;
      });
    return joined([this.blocks(captions), table(rows)]);
  }

  #picture({ metadata }: Of<"image">): string {
    const { attachmentName: name, altText, url, link: address } = metadata ?? {};
    const data = this.#attachments.get(name)?.data;
    const load = (): Uint8Array | undefined => (data ? Buffer.from(data, "base64") : this.#stored(name ?? ""));
    const mark = this.#pictures.mark(altText || (url?.startsWith("http") ? url : undefined), load);
    return address?.includes(":") ? `${mark}(${address})` : mark;
  }
}

function labelled(label: string, text: string): string {
  return text.trim() && `${label}: ${text.trim()}`;
}

/** A chart lists only the points that have a value, each with its place. */
function chartOf(chart: OfficeAttachment["chartData"]): string {
  if (!chart?.dataSets.length) return note("Chart", "its data could not be read");
  const placed = (values: string[] = [], places: number[] = []): string[] => {
    const cells: string[] = [];
    for (const [index, value] of values.entries()) cells[bounded(places[index] ?? index, 0, 1e6)] = tidy(value);
    return cells;
  };
  const { title, xAxisTitle = "", yAxisTitle, labelLevels = [], dataSets } = chart;
  const groups = labelLevels.slice(1).map(({ labels, labelIndexes }) => ["", ...placed(labels, labelIndexes)]);
  const series = dataSets.flatMap((set) => {
    const { name = "", xValues, bubbleSizes, formatCode = "" } = set;
    const hasUnit = /[%"\p{Sc}]/u.test(formatCode) && set.shownValues;
    return [
      ...(xValues && `${xValues}` !== `${chart.labels}`
        ? [[`${name} (x)`, ...placed(xValues, set.xValueIndexes)]]
        : []),
      [name, ...placed(set.values, set.valueIndexes)],
      ...(hasUnit ? [[`${name} (as shown)`, ...placed(set.shownValues, set.valueIndexes)]] : []),
      ...(bubbleSizes ? [[`${name} (size)`, ...placed(bubbleSizes, set.bubbleSizeIndexes)]] : []),
    ];
  });
  const labels = [xAxisTitle, ...placed(chart.shownLabels ?? chart.labels, chart.labelIndexes)];
  const about = [title, yAxisTitle && `values: ${yAxisTitle}`].filter(Boolean).join("; ");
  return `${note("Chart", about)}\n${table([...groups, labels, ...series])}`;
}

/** 8.2 is stored as 8.200000000000001. */
function tidy(value: string): string {
  return /^-?\d+\.\d{13,}(e-?\d+)?$/i.test(value) ? `${Number(Number(value).toPrecision(15))}` : value;
}
