// The parts that every PowerPoint file needs around its slides (ECMA-376, part 1, section 13).
import { escapeUTF8 } from "entities";
import { strToU8, type Zippable, zipSync } from "fflate";
import { COLOURS, type Report } from "./report.ts";
import { BODY, type Box, SLIDE, TITLE } from "./slides.ts";

/** Its id is `rId` and its place in the list, from 1. */
export type Relation = [type: string, target: string];

export interface SlidePart {
  /** The XML of its shapes. */
  shapes: string;
  /** The first is `LAYOUT`. */
  relations: Relation[];
}

export const LAYOUT: Relation = ["slideLayout", "../slideLayouts/slideLayout1.xml"];
export const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const DRAWING = `xmlns:a="${SCHEMAS}/drawingml/2006/main"`;
const NAMESPACES = `${DRAWING} xmlns:r="${RELATIONS}" xmlns:p="${SCHEMAS}/presentationml/2006/main"`;
const OFFICE = "application/vnd.openxmlformats-officedocument";
const ACCENTS = ["4C78A8", "F58518", "E45756", "72B7B2", "54A24B", "EECA3B"];

export function emu(points: number): number {
  return Math.round(points * 12_700);
}

export function frameOf({ x, y, width, height }: Box): string {
  return `<a:off x="${emu(x)}" y="${emu(y)}"/><a:ext cx="${emu(width)}" cy="${emu(height)}"/>`;
}

/** `role` is the attributes of the layout's placeholder that it fills, if it fills one. */
export function textShape(id: number, box: Box, role: string, body: string, fill = ""): string {
  const kind = role ? `<p:cNvSpPr/><p:nvPr><p:ph ${role}/></p:nvPr>` : '<p:cNvSpPr txBox="1"/><p:nvPr/>';
  const looks = `<a:xfrm>${frameOf(box)}</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>${fill}`;
  const anchor = role.includes("title") || fill ? "ctr" : "t";
  const inset = fill ? emu(5) : 0;
  const frame = `<a:bodyPr wrap="square" lIns="${inset}" tIns="0" rIns="${inset}" bIns="0" anchor="${anchor}"><a:normAutofit/></a:bodyPr>`;
  return `<p:sp><p:nvSpPr><p:cNvPr id="${id}" name="Text ${id}"/>${kind}</p:nvSpPr><p:spPr>${looks}</p:spPr><p:txBody>${frame}<a:lstStyle/>${body}</p:txBody></p:sp>`;
}

export function packageOf(slides: SlidePart[], { pictures }: Report): Uint8Array {
  const files: Zippable = {};
  const types: string[] = [];
  const write = (path: string, xml: string): void => {
    files[path] = strToU8(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n${xml}`);
  };
  const add = (path: string, type: string, xml: string, relations: Relation[] = []): void => {
    write(`ppt/${path}`, xml);
    types.push(`<Override PartName="/ppt/${path}" ContentType="${OFFICE}.${type}+xml"/>`);
    if (relations.length > 0) write(`ppt/${path.replace(/[^/]+$/, "_rels/$&.rels")}`, relationsOf(relations));
  };
  const part = (tag: string, content: string): string => `<p:${tag} ${NAMESPACES}>${content}</p:${tag}>`;

  const paths = slides.map((_, index) => `slides/slide${index + 1}.xml`);
  const ids = paths.map((_, index) => `<p:sldId id="${256 + index}" r:id="rId${index + 4}"/>`).join("");
  const presentation = `<p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="rId1"/></p:sldMasterIdLst><p:sldIdLst>${ids}</p:sldIdLst><p:sldSz cx="${emu(SLIDE.width)}" cy="${emu(SLIDE.height)}"/><p:notesSz cx="6858000" cy="9144000"/>`;
  add("presentation.xml", "presentationml.presentation.main", part("presentation", presentation), [
    ["slideMaster", "slideMasters/slideMaster1.xml"],
    ["theme", "theme/theme1.xml"],
    ["presProps", "presProps.xml"],
    ...paths.map((path): Relation => ["slide", path]),
  ]);
  add("presProps.xml", "presentationml.presProps", part("presentationPr", ""));
  add("theme/theme1.xml", "theme", theme());
  const placeholders = treeOf(
    textShape(2, TITLE, 'type="title"', "<a:p/>") + textShape(3, BODY, 'type="body" idx="1"', "<a:p/>"),
  );
  const accents = ACCENTS.map((_, index) => `accent${index + 1}="accent${index + 1}"`).join(" ");
  const master = `${placeholders}<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" ${accents} hlink="hlink" folHlink="folHlink"/><p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="rId1"/></p:sldLayoutIdLst>`;
  add("slideMasters/slideMaster1.xml", "presentationml.slideMaster", part("sldMaster", master), [
    LAYOUT,
    ["theme", "../theme/theme1.xml"],
  ]);
  add("slideLayouts/slideLayout1.xml", "presentationml.slideLayout", part("sldLayout", placeholders), [
    ["slideMaster", "../slideMasters/slideMaster1.xml"],
  ]);
  for (const [index, { shapes, relations }] of slides.entries())
    add(paths[index] ?? "", "presentationml.slide", part("sld", treeOf(shapes)), relations);
  for (const { name, bytes } of pictures) files[`ppt/media/${name}`] = [bytes, { level: 0 }];

  write("_rels/.rels", relationsOf([["officeDocument", "ppt/presentation.xml"]]));
  const endings = {
    rels: "application/vnd.openxmlformats-package.relationships+xml",
    png: "image/png",
    jpg: "image/jpeg",
  };
  const defaults = Object.entries(endings).map(
    ([ending, type]) => `<Default Extension="${ending}" ContentType="${type}"/>`,
  );
  write(
    "[Content_Types].xml",
    `<Types xmlns="${SCHEMAS}/package/2006/content-types">${[...defaults, ...types].join("")}</Types>`,
  );
  // Programs that tell a file's type by its first bytes look for the list of types there.
  return zipSync({ "[Content_Types].xml": new Uint8Array(), ...files });
}

function treeOf(shapes: string): string {
  return `<p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>${shapes}</p:spTree></p:cSld>`;
}

function relationsOf(relations: Relation[]): string {
  const items = relations.map(([type, target], index) => {
    const mode = type === "hyperlink" ? ' TargetMode="External"' : "";
    return `<Relationship Id="rId${index + 1}" Type="${RELATIONS}/${type}" Target="${escapeUTF8(target)}"${mode}/>`;
  });
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join("")}</Relationships>`;
}

function theme(): string {
  const colours = [
    ...Object.entries({ dk1: "000000", lt1: "FFFFFF", dk2: COLOURS.heading, lt2: COLOURS.header }),
    ...ACCENTS.map((colour, index) => [`accent${index + 1}`, colour]),
    ...Object.entries({ hlink: COLOURS.link, folHlink: COLOURS.link }),
  ].map(([name, colour]) => `<a:${name}><a:srgbClr val="${colour}"/></a:${name}>`);
  const font = '<a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/>';
  const fill = '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>';
  // The schema asks for three of each.
  const styles = Object.entries({
    fillStyleLst: fill,
    lnStyleLst: `<a:ln w="9525">${fill}</a:ln>`,
    effectStyleLst: "<a:effectStyle><a:effectLst/></a:effectStyle>",
    bgFillStyleLst: fill,
  }).map(([name, style]) => `<a:${name}>${style.repeat(3)}</a:${name}>`);
  return `<a:theme ${DRAWING} name="Report"><a:themeElements><a:clrScheme name="Report">${colours.join("")}</a:clrScheme><a:fontScheme name="Report"><a:majorFont>${font}</a:majorFont><a:minorFont>${font}</a:minorFont></a:fontScheme><a:fmtScheme name="Report">${styles.join("")}</a:fmtScheme></a:themeElements></a:theme>`;
}
