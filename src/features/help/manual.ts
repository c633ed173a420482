import { readdir, readFile } from "node:fs/promises";
import { findPackageJSON } from "node:module";
import { dirname, join } from "node:path";
import { lazy } from "../../lib/async.ts";
import { cut } from "../../lib/text/words.ts";

/** A paragraph, a list item, a code block or a table's row. */
interface Passage {
  /** The file and the heading above it. */
  place: string;
  text: string;
  words: Set<string>;
  heading: Set<string>;
}

const LONGEST_ANSWER = 6000;
/** For those who work on the bot, not those who use it. */
const LEFT_OUT = ["architecture.md", "performance.md"];
const STOP_WORDS = wordsOf("a an and are can do does for how i in is it me my of on or the to what with you your");

const passages = lazy(async (): Promise<Passage[]> => {
  const folder = join(dirname(findPackageJSON(".", import.meta.url) ?? ""), "docs");
  const names = (await readdir(folder)).filter((name) => name.endsWith(".md") && !LEFT_OUT.includes(name));
  const read = async (name: string): Promise<Passage[]> => passagesIn(name, await readFile(join(folder, name), "utf8"));
  return (await Promise.all(names.sort().map(read))).flat();
});

/** The passages of the shipped docs that best fit a topic, or the contents if none does. */
export async function lookUp(topic: string, room: number): Promise<string> {
  const all = await passages();
  const terms = [...wordsOf(topic).difference(STOP_WORDS)].map((term) => {
    const found = all.filter(({ words }) => words.has(term)).length;
    return { term, weight: Math.log(all.length / (1 + found)) };
  });
  const scoreOf = ({ words, heading }: Passage): number =>
    terms.reduce((sum, { term, weight }) => sum + weight * (Number(words.has(term)) + Number(heading.has(term))), 0);
  const ranked = all.filter((each) => scoreOf(each) > 0).sort((a, b) => scoreOf(b) - scoreOf(a));
  if (ranked.length === 0)
    return cut(`Ask for one of these topics:\n${[...new Set(all.map(({ place }) => place))].join("\n")}`, room);

  let left = Math.min(room, LONGEST_ANSWER);
  const chosen = ranked.filter(({ place, text }) => {
    const fits = place.length + text.length + 6 <= left;
    if (fits) left -= place.length + text.length + 6;
    return fits;
  });
  const inOrder = (own: Passage[]): string[] => all.filter((each) => own.includes(each)).map(({ text }) => text);
  return [...Map.groupBy(chosen, ({ place }) => place)]
    .map(([place, own]) => [`# ${place}`, ...inOrder(own)].join("\n"))
    .join("\n\n");
}

function passagesIn(name: string, markdown: string): Passage[] {
  const blocks = markdown.match(/^```[\s\S]*?^```|^[#|].*|^\S.*(?:\n(?![-#|`]|\d+\. ).+)*/gm) ?? [];
  let heading = "";
  return blocks.flatMap((block) => {
    if (block.startsWith("#")) heading = block.replace(/^#+ /, "");
    if (/^(#|\| *-+ *\|)/.test(block)) return [];
    const text = block.startsWith("|") ? block.replace(/ +/g, " ") : block;
    return { place: `docs/${name}: ${heading}`, text, words: wordsOf(text), heading: wordsOf(`${name} ${heading}`) };
  });
}

/** `commandSeconds` is two words, and a plural is its singular. */
function wordsOf(text: string): Set<string> {
  const words =
    text
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
      .toLowerCase()
      .match(/[\p{L}\d]+/gu) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=.{3})(ing|ed|e?s|e)$/, "")));
}
