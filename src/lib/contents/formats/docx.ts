import { Archive } from "../../files/archive.ts";
import { bytesOf, type Contents, type Pictures, type Source } from "./format.ts";
import { isOn, rolesIn, setting } from "./markup/docx-styles.ts";
import { bounded, item, note } from "./markup/marks.ts";
import {
  child,
  childrenOf,
  type Element,
  element,
  find,
  findAll,
  type Node,
  partOf,
  rewrite,
  textOf,
} from "./markup/xml.ts";
import { readParts } from "./office.ts";

const STORIES = /^word\/(document|footnotes|endnotes|comments|header|footer)\d*\.xml$/;
/** Other formatting costs memory, and that from before a tracked change would pass for the present one. */
const MEANINGFUL = ["w:rStyle", "w:strike", "w:dstrike", "w:vertAlign"];
const TICKS: Record<string, string> = {
  a8: "☐",
  "6f": "☐",
  "71": "☐",
  fe: "☑",
  fd: "☒",
  "78": "☒",
  fc: "✓",
  fb: "✗",
  e0: "→",
};
const SIGNS: Record<string, string> = {
  b0: "°",
  b1: "±",
  a3: "≤",
  b3: "≥",
  b4: "×",
  b8: "÷",
  b9: "≠",
  bb: "≈",
  "2d": "−",
  ae: "→",
  b7: "•",
};
/** What the Symbol font has for A to Z, and for a to z. */
const GREEK = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ";

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const archive = new Archive(await bytesOf(source));
  const paths = archive.entries.map(({ name }) => name).filter((name) => STORIES.test(name));
  // The body comes first, so that a list in a note does not move its numbers.
  paths.sort((a, b) => Number(b.includes("/document")) - Number(a.includes("/document")));
  const mend = mender(archive);
  const mended = new Map(paths.map((path) => [path, rewrite(partOf(archive, path), mend)]));
  return readParts(archive, "docx", pictures, { mended, main: paths[0] });
}

function run(text: string): Element {
  return element("w:r", {}, element("w:t", {}, text));
}

function addressIn(instruction: string): string | undefined {
  const [, quoted, bare] = /^\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]\S*))/.exec(instruction) ?? [];
  const anchor = /\\l\s+"([^"]+)"/.exec(instruction)?.[1];
  const address = quoted ?? bare;
  return address && (anchor ? `${address}#${anchor}` : address);
}

function mender(archive: Archive): (element: Element) => Node[] | undefined {
  const roleOf = rolesIn(archive);
  const hiding = findAll(partOf(archive, "word/styles.xml"), "w:style")
    .filter((style) => isOn(child(style, "w:rPr", "w:vanish")))
    .map(({ attributes }) => attributes["w:styleId"] ?? "");
  /** The instructions of the fields that are open. */
  const fields: string[] = [];

  function mendParagraph(paragraph: Element): undefined {
    const own = child(paragraph, "w:pPr");
    const content = childrenOf(paragraph).filter((each) => each !== own);
    const kept = content.filter(({ name }) => name !== "w:del" && name !== "w:moveFrom");
    const hasText = kept.some((each) => find(each, "w:t", "m:t", "w:drawing"));
    const isGone = !hasText && childrenOf(child(own, "w:rPr"), "w:del", "w:moveFrom").length > 0;
    const { heading, label, depth } = roleOf(isGone ? undefined : own);
    const style = heading ? `Heading${heading}` : setting(own, "w:pStyle")?.replace(/^(Heading|Title)/, "Not$1");
    const properties = [...(style ? [element("w:pStyle", { "w:val": style })] : []), ...childrenOf(own, "w:sectPr")];
    const isLabelled = hasText && label && !(heading && label === "-");
    paragraph.children = [
      ...(properties.length > 0 ? [element("w:pPr", {}, ...properties)] : []),
      ...(isLabelled ? [run(item(depth, label))] : []),
      ...kept,
    ];
  }

  return (each) => {
    switch (each.name) {
      case "w:p":
        return mendParagraph(each);
      case "w:r":
        return mendRun(each, hiding);
      case "w:instrText":
        fields.push(`${fields.pop() ?? ""}${textOf(each)}`);
        return undefined;
      case "w:fldChar": {
        const kind = each.attributes["w:fldCharType"];
        if (kind === "begin") fields.push("");
        const address = addressIn((kind === "end" ? fields.pop() : fields.at(-1)) ?? "");
        return address ? [each, element("w:t", {}, kind === "end" ? `](${address})` : "[")] : undefined;
      }
      case "w:fldSimple": {
        const address = addressIn(each.attributes["w:instr"] ?? "");
        return address ? [run("["), each, run(`](${address})`)] : undefined;
      }
      case "w:ruby": {
        const [base, reading] = ["w:rubyBase", "w:rt"].map((name) =>
          findAll(child(each, name), "w:t").map(textOf).join(""),
        );
        return [element("w:t", {}, `${base}(${reading})`)];
      }
      case "w:sym":
        return [element("w:t", {}, symbolOf(each))];
      case "w:tr":
        return mendRow(each);
      case "w:drawing":
        return mendDrawing(each);
      case "w:object": {
        const kind = find(each, "o:OLEObject")?.attributes.ProgID;
        return [element("w:t", {}, note("Embedded object, not read", kind)), each];
      }
      default:
        return undefined;
    }
  };
}

/** `hiding` has the ids of the styles that hide text. */
function mendRun(own: Element, hiding: string[]): Node[] {
  const look = child(own, "w:rPr");
  const text = childrenOf(own, "w:t").map(textOf).join("");
  const flag = child(look, "w:vanish");
  const isHidden = text.trim() && (flag ? isOn(flag) : hiding.includes(setting(look, "w:rStyle") ?? ""));
  const properties = childrenOf(look, ...MEANINGFUL);
  // Some programs raise a digit by hand.
  if (Number(setting(look, "w:position")) >= 4 && /^[-−]?\d{1,3}$/.test(text)) {
    properties.push(element("w:vertAlign", { "w:val": "superscript" }));
  }
  if (look) look.children = properties;
  if (properties.length === 0) own.children = own.children.filter((each) => each !== look);
  return isHidden ? [run("[Hidden text: "), own, run("]")] : [own];
}

function symbolOf({ attributes }: Element): string {
  const { "w:font": font = "", "w:char": char = "" } = attributes;
  const code = char.toLowerCase().slice(-2);
  const greek = GREEK[Number.parseInt(code, 16) - "A".charCodeAt(0)];
  const known = font === "Wingdings" ? TICKS[code] : font === "Symbol" ? (SIGNS[code] ?? greek) : undefined;
  return (
    known ?? (/^[1-9a-d][\da-f]{3}$/i.test(char) ? String.fromCharCode(Number.parseInt(char, 16)) : note("Symbol"))
  );
}

/** A row may be deleted, or begin in a later column. */
function mendRow(row: Element): Node[] | undefined {
  const properties = child(row, "w:trPr");
  if (child(properties, "w:del")) return [];
  const skipped = bounded(setting(properties, "w:gridBefore"), 0, 64);
  row.children.unshift(...Array.from({ length: skipped }, () => element("w:tc")));
  return undefined;
}

/** officeparser takes one picture from a group, and passes over shapes and the newer kinds of chart. */
function mendDrawing(drawing: Element): Node[] | undefined {
  const [, ...others] = findAll(drawing, "a:blip", "w:txbxContent").filter(({ name }) => name === "a:blip");
  if (find(drawing, "a:blip", "c:chart", "dgm:relIds", "w:txbxContent")) {
    return [drawing, ...others.map((picture) => element("w:drawing", {}, picture))];
  }
  const label = find(drawing, "cx:chart") ? "Chart, not read" : "Drawing";
  return [element("w:t", {}, note(label, find(drawing, "wp:docPr")?.attributes.descr))];
}
