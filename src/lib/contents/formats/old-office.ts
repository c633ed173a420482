// .doc and .ppt. anydoc must be given nothing else: on PDFs it grows until the process aborts.
import { readFile } from "node:fs/promises";
import { type Block, type Document, type Inline, initSync, toDocument } from "@firecrawl/anydoc-wasm";
import { lazy } from "../../async.ts";
import { oneLine } from "../../text/words.ts";
import { type Contents, damaged, locked, type Pictures } from "./format.ts";
import { bounded, item, joined, link, note, type Run, runsText, table } from "./markup/marks.ts";
import { numeral } from "./markup/numbering.ts";

/** anydoc does not tell where these stood, so they are named first. */
const LEFT_OUT = {
  doc: "This old format is read without comments, text boxes, form fields, equations, headers or ruby. For those, save it as .docx",
  ppt: "This old format is read without slide numbers, pictures, charts, comments, links or tables' columns. Hidden slides and struck text are not marked, and a raised digit joins the number before it. For those, save it as .pptx",
};

/** Word's codes for these settings of a run. A tracked deletion is followed by its author, and is shown as struck. */
const SETTINGS = Object.entries({
  superscript: "\x48\\x2a\x01",
  subscript: "\x48\\x2a\x02",
  strikethrough: "\x53\\x2a[\x01\x81]|\x00\x08[\x01\x81](?=.{0,120}?\x63\x48)",
  isHidden: "\x3c\x08[\x01\x81]",
});
const STRUCK = "\x37\x08\x01";

const load = lazy(async () => {
  initSync({ module: await readFile(new URL("anydoc_wasm_bg.wasm", import.meta.resolve("@firecrawl/anydoc-wasm"))) });
});

export async function binaryText(bytes: Uint8Array, format: "doc" | "ppt", pictures: Pictures): Promise<Contents> {
  await load();
  const { blocks, notes, assets } = open(bytes, format);
  const runs = runsOf({ blocks, notes }, format === "doc" ? bytes : undefined);

  function inline(parts: Inline[] = []): string {
    const texts = parts.map((part) => {
      const { kind, text = "", content, target, alt, source, noteId, checked } = part;
      if (kind === "link") return link(inline(content), target?.kind === "anchor" ? undefined : target?.value);
      if (kind === "image") return pictures.mark(alt, () => assets.find(({ id }) => id === source?.assetId)?.data);
      if (kind === "lineBreak") return "\n";
      if (kind === "checkbox") return checked ? "☒" : "☐";
      if (kind !== "noteRef") return runsText(runs.get(part) ?? [{ text }]);
      const found = notes.find(({ id }) => id === noteId);
      return ` ${note(found?.kind === "endnote" ? "Endnote" : "Footnote", all(found?.blocks))}`;
    });
    return texts.join("");
  }

  function one({ kind, level, content, list, table: grid, blocks, text }: Block, depth: number): string {
    if (kind === "heading") return `${"#".repeat(bounded(level, 1, 6))} ${oneLine(inline(content))}`;
    if (grid) return table(grid.grid.map((row) => row.map(({ cell }) => all(cell?.blocks))));
    if (blocks) return `${format === "ppt" ? "Speaker notes: " : ""}${all(blocks)}`;
    if (!list) return text ?? inline(content);
    const items = list.items.map(({ blocks, markerLabel }, index) => {
      const counted = `${numeral(list.start + index, list.marker.replace("Alpha", "Letter"))}.`;
      return item(depth, list.marker === "bullet" ? "-" : (markerLabel ?? counted), all(blocks, depth + 1));
    });
    return joined(items);
  }

  const all = (list: Block[] = [], depth = 0): string => joined(list.map((block) => one(block, depth)));
  return { kind: "text", text: joined([note(LEFT_OUT[format]), all(blocks)]) };
}

function textsIn(tree: unknown): Inline[] {
  if (typeof tree !== "object" || !tree) return [];
  return "kind" in tree && tree.kind === "text" ? [tree as Inline] : Object.values(tree).flatMap(textsIn);
}

/**
 * anydoc reports only plainly struck text. So a .doc is read again with each other setting changed to "struck", and the
 * letters that this strikes are the ones that had it.
 */
function runsOf(tree: Pick<Document, "blocks" | "notes">, doc?: Uint8Array): Map<Inline, Run[]> {
  const texts = textsIn(tree);
  const whole = (parts: Inline[]): string => parts.map(({ text }) => text).join("");
  const source = doc ? Buffer.from(doc).toString("latin1") : "";
  const looks = SETTINGS.map(([look, setting]) => {
    const changed = source.replace(new RegExp(setting, "gs"), STRUCK);
    const probed = changed === source ? [] : probe(changed);
    const flags = probed.map(({ text = "", style }) => (style?.strike ? "1" : "0").repeat(text.length));
    return { look, flags: whole(probed) === whole(texts) ? flags.join("") : "" };
  });
  let at = 0;
  const split = ({ text = "", style }: Inline): Run[] => {
    const start = at;
    at += text.length;
    if (style?.strike || !looks.some(({ flags }) => flags.slice(start, at).includes("1"))) {
      return [{ text, strikethrough: style?.strike }];
    }
    return text.split("").map((letter, index) => ({
      text: letter,
      ...Object.fromEntries(looks.map(({ look, flags }) => [look, flags[start + index] === "1"])),
    }));
  };
  return new Map(texts.map((part) => [part, split(part)]));
}

/** The change may have hit bytes that only looked like a setting. */
function probe(doc: string): Inline[] {
  try {
    const { blocks, notes } = toDocument(Buffer.from(doc, "latin1"), "doc");
    return textsIn({ blocks, notes });
  } catch {
    return [];
  }
}

function open(bytes: Uint8Array, format: "doc" | "ppt"): Document {
  try {
    return toDocument(bytes, format);
  } catch (cause) {
    throw Object(cause).code === "encrypted" ? locked(cause) : damaged(cause);
  }
}
