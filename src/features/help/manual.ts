import { readdir, readFile } from "node:fs/promises";
import { findPackageJSON } from "node:module";
import { dirname, join } from "node:path";
import { queryTermsOf, rank, termLine } from "../../lib/text/search.ts";
import { cut, takeWithin } from "../../lib/text/words.ts";

/** A paragraph, a list item, a code block or a table's row. */
interface Passage {
  /** The file and the heading above it. */
  place: string;
  text: string;
  terms: string;
}

const LONGEST_ANSWER = 6000;
/** For those who work on the bot, not those who use it. */
const LEFT_OUT = ["architecture.md", "feature-timings.md", "performance.md"];

/** The shipped docs. */
export async function readManual(): Promise<{ lookUp(topic: string, room: number): string }> {
  const folder = join(dirname(findPackageJSON(".", import.meta.url) ?? ""), "docs");
  const names = (await readdir(folder)).filter((name) => name.endsWith(".md") && !LEFT_OUT.includes(name));
  const pages = names.sort().map(async (name) => passagesIn(name, await readFile(join(folder, name), "utf8")));
  const passages = (await Promise.all(pages)).flat();
  return { lookUp: (topic, room) => lookUp(passages, topic, room) };
}

/** The passages that best fit a topic, or the contents if none does. */
function lookUp(all: Passage[], topic: string, room: number): string {
  const ranked = rank(all, queryTermsOf(splitCamelCase(topic)));
  const sizeOf = ({ place, text }: Passage): number => `# ${place}\n${text}\n\n`.length;
  const most = Math.min(room, LONGEST_ANSWER);
  const chosen = takeWithin(
    ranked.filter((passage) => sizeOf(passage) <= most),
    most,
    sizeOf,
  );
  if (chosen.length === 0) {
    return cut(["Ask for one of these topics:", ...new Set(all.map(({ place }) => place))].join("\n"), room);
  }
  const sections = [...Map.groupBy(chosen, ({ place }) => place)].map(([place, own]) => {
    const inOrder = all.filter((passage) => own.includes(passage));
    return [`# ${place}`, ...inOrder.map(({ text }) => text)].join("\n");
  });
  return sections.join("\n\n");
}

function passagesIn(name: string, markdown: string): Passage[] {
  const blocks = markdown.match(/^```[\s\S]*?^```|^[#|].*|^\S.*(?:\n(?![-#|`]|\d+\. ).+)*/gm) ?? [];
  let heading = "";
  return blocks.flatMap((block) => {
    if (block.startsWith("#")) heading = block.replace(/^#+ /, "");
    if (/^(#|\| *-+ *\|)/.test(block)) return [];
    const text = block.startsWith("|") ? block.replace(/ +/g, " ") : block;
    return { place: `docs/${name}: ${heading}`, text, terms: termLine(splitCamelCase(`${name} ${heading} ${text}`)) };
  });
}

/** So that "command seconds" finds `commandSeconds`. */
function splitCamelCase(text: string): string {
  return text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ");
}
