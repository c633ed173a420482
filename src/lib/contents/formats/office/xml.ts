import { posix } from "node:path";
import { Parser } from "htmlparser2";
import type { Archive } from "../../../files/archive.ts";

/** Names have no namespace prefix, which differs between producers. Attributes can be had with it and without. */
export interface Element {
  name: string;
  attributes: Record<string, string | undefined>;
  children: (Element | string)[];
}

/** The parser expands no entity that a document defines, and loads nothing. */
export function partOf(archive: Archive, path: string): Element {
  const local = (name: string): string => name.slice(name.indexOf(":") + 1);
  const root: Element = { name: "", attributes: {}, children: [] };
  const open = [root];
  const handlers = {
    onopentag(name: string, attributes: Record<string, string>): void {
      for (const [key, value] of Object.entries(attributes)) attributes[local(key)] ??= value;
      const element = { name: local(name), attributes, children: [] };
      open.at(-1)?.children.push(element);
      open.push(element);
    },
    ontext: (text: string) => open.at(-1)?.children.push(text),
    onclosetag: () => open.pop(),
  };
  new Parser(handlers, { xmlMode: true }).end(archive.text(path));
  return root;
}

export function childrenOf(parent: Element | undefined, ...names: string[]): Element[] {
  const elements = parent?.children.filter((child) => typeof child !== "string") ?? [];
  return names.length > 0 ? elements.filter(({ name }) => names.includes(name)) : elements;
}

/** The outermost elements with one of these names. `Fallback` repeats its sibling for older programs. */
export function findAll(parent: Element | undefined, ...names: string[]): Element[] {
  const found: Element[] = [];
  const visit = (node: Element | string): void => {
    if (typeof node === "string") return;
    if (names.includes(node.name)) found.push(node);
    else if (node.name !== "Fallback") node.children.forEach(visit);
  };
  parent?.children.forEach(visit);
  return found;
}

export function find(parent: Element | undefined, name: string): Element | undefined {
  return findAll(parent, name)[0];
}

/** `special` gives an element's text, or undefined to go by what is inside it. */
export function textOf(
  node: Element | string,
  special: (element: Element) => string | undefined = () => undefined,
): string {
  if (typeof node === "string") return node;
  return special(node) ?? node.children.map((child) => textOf(child, special)).join("");
}

/** What a part refers to, by id: paths in the archive, and addresses outside it. */
export function relationsOf(archive: Archive, path: string): Map<string | undefined, string> {
  const folder = posix.dirname(path);
  const relations = findAll(partOf(archive, `${folder}/_rels/${posix.basename(path)}.rels`), "Relationship");
  return new Map(
    relations.map(({ attributes: { Id, Target = "", TargetMode } }) => [
      Id,
      TargetMode === "External" ? Target : posix.resolve("/", folder, Target).slice(1),
    ]),
  );
}
