import { posix } from "node:path";
import { escapeUTF8 } from "entities/escape";
import { Parser } from "htmlparser2";
import type { Archive } from "../../../files/archive.ts";

export interface Element {
  /** With its prefix, as are the attributes' names. */
  name: string;
  attributes: Record<string, string | undefined>;
  children: Node[];
}

export type Node = Element | string;

/** Producers may choose any prefix for a namespace, but officeparser knows only the usual ones. */
const USUAL_PREFIXES = Object.entries({
  w: /wordprocessingml\/(2006\/)?main$/,
  p: /presentationml\/(2006\/)?main$/,
  x: /spreadsheetml\/(2006\/)?main$/,
  a: /drawingml\/(2006\/)?main$/,
  c: /drawingml\/(2006\/)?chart$/,
  xdr: /spreadsheetDrawing$/,
  r: /officeDocument\/(2006\/)?relationships$/,
});

export function element(name: string, attributes: Element["attributes"] = {}, ...children: Node[]): Element {
  return { name, attributes, children };
}

/** A nameless element that holds the XML. The parser expands no entity that a document defines, and loads nothing. */
export function parseXml(xml: string): Element {
  const root = element("");
  const open = [root];
  const prefixes = new Map<string, string>();
  const usual = (name: string): string => {
    const colon = name.indexOf(":");
    const prefix = prefixes.get(name.slice(0, Math.max(0, colon)));
    return prefix ? `${prefix}:${name.slice(colon + 1)}` : name;
  };
  const handlers = {
    onopentag(name: string, attributes: Record<string, string>): void {
      for (const [key, uri = ""] of Object.entries(attributes)) {
        const [prefix] = (key.startsWith("xmlns") && USUAL_PREFIXES.find(([, known]) => known.test(uri))) || [];
        if (!prefix || key === `xmlns:${prefix}`) continue;
        prefixes.set(key.slice("xmlns:".length), prefix);
        attributes[`xmlns:${prefix}`] = uri;
      }
      const renamed = (): Record<string, string> =>
        Object.fromEntries(
          Object.entries(attributes).map(([key, value]) => [key.includes(":") ? usual(key) : key, value]),
        );
      const opened = prefixes.size > 0 ? element(usual(name), renamed()) : element(name, attributes);
      open.at(-1)?.children.push(opened);
      open.push(opened);
    },
    ontext: (text: string) => open.at(-1)?.children.push(text),
    onclosetag: () => open.pop(),
  };
  new Parser(handlers, { xmlMode: true }).end(xml);
  return root;
}

export function partOf(archive: Archive, path: string): Element {
  return parseXml(archive.text(path));
}

export function xmlOf(node: Node): string {
  if (typeof node === "string") return escapeUTF8(node);
  if (!node.name) return childrenOf(node).map(xmlOf).join("");
  const attributes = Object.entries(node.attributes).map(([key, value = ""]) => ` ${key}="${escapeUTF8(value)}"`);
  return `<${node.name}${attributes.join("")}>${node.children.map(xmlOf).join("")}</${node.name}>`;
}

export function childrenOf(parent: Element | undefined, ...names: string[]): Element[] {
  const elements = parent?.children.filter((child) => typeof child !== "string") ?? [];
  return names.length > 0 ? elements.filter(({ name }) => names.includes(name)) : elements;
}

/** Follows a path of children. */
export function child(parent: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((found, name) => childrenOf(found, name)[0], parent);
}

/** The outermost elements with one of these names. A fallback repeats its sibling for older programs. */
export function findAll(parent: Element | undefined, ...names: string[]): Element[] {
  const found: Element[] = [];
  const visit = (node: Node): void => {
    if (typeof node === "string") return;
    if (names.includes(node.name)) found.push(node);
    else if (node.name !== "mc:Fallback") node.children.forEach(visit);
  };
  parent?.children.forEach(visit);
  return found;
}

export function find(parent: Element | undefined, ...names: string[]): Element | undefined {
  return findAll(parent, ...names)[0];
}

export function byAttribute(elements: Element[], name: string): Map<string | undefined, Element> {
  return new Map(elements.map((each) => [each.attributes[name], each]));
}

export function textOf(node: Node | undefined): string {
  return typeof node === "object" ? node.children.map(textOf).join("") : (node ?? "");
}

/** Goes through the tree in its order. What `change` returns replaces the element, and is gone through inside. */
export function rewrite(parent: Element, change: (element: Element) => Node[] | undefined): Element {
  parent.children = parent.children.flatMap((node) => {
    if (typeof node === "string") return node;
    const changed = change(node) ?? [node];
    for (const each of changed) if (typeof each !== "string" && each.name !== "mc:Fallback") rewrite(each, change);
    return changed;
  });
  return parent;
}

/** What a part refers to, by id: paths in the archive, and addresses outside it. */
export function relationsOf(archive: Archive, path: string): Map<string | undefined, string> {
  const folder = posix.dirname(path);
  const relations = findAll(partOf(archive, `${folder}/_rels/${posix.basename(path)}.rels`), "Relationship");
  return new Map(
    relations.map(({ attributes: { Id, Target = "", TargetMode } }) => [
      Id,
      TargetMode === "External" || Target.startsWith("#") ? Target : posix.resolve("/", folder, Target).slice(1),
    ]),
  );
}
