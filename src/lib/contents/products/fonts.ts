import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";

export const FONT = "DejaVu Sans";
const OWN_FILES = ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf"];

/** What our own font lacks. It would draw a box for each. */
const OTHER_LETTERS =
  /(?![\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Armenian}\p{sc=Georgian}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Lao}\p{sc=Common}])\p{L}|\p{Emoji_Presentation}/gu;
/** Those that another font can serve. With any font, resvg draws the letters of an Indic syllable over each other. */
const BORROWED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const RELABEL = "write labels in Latin, Greek or Cyrillic letters";

/** Our own font, and those of the machine's that `text` needs beside it. */
export async function fontsFor(text: string): Promise<Buffer[]> {
  const letters = [...new Set(text.match(OTHER_LETTERS))];
  const refused = letters.find((letter) => !BORROWED.test(letter));
  if (refused) throw new Error(`the chart's font has no ${refused}; ${RELABEL}, without emoji`);
  const own = OWN_FILES.map((file) => new URL(import.meta.resolve(`dejavu-fonts-ttf/ttf/${file}`)));
  const others = letters.length > 0 ? filesWith(letters, await listFonts()) : [];
  return Promise.all([...own, ...others].map((file) => readFile(file)));
}

/** `list` has a line for each font, best first: its file, a tab, and ranges of code points such as `e01-e3a e3f`. */
export function filesWith(letters: string[], list: string): string[] {
  const fonts = [...list.matchAll(/^(.+\.(?:ttf|otf|ttc))\t(.+)$/gim)].map(([, file = "", charset = ""]) => ({
    file,
    ranges: charset.split(" ").map((range) => range.split("-").map((hex) => Number.parseInt(hex, 16))),
  }));
  const files = letters.map((letter) => {
    const point = letter.codePointAt(0) ?? 0;
    const font = fonts.find(({ ranges }) => ranges.some(([from = 0, to = from]) => from <= point && point <= to));
    if (font) return font.file;
    throw new Error(
      `the chart's font has no ${letter}, nor has any on the bot's machine; ${RELABEL}, or have the owner install fontconfig and Noto's fonts`,
    );
  });
  return [...new Set(files)];
}

/** Blank without fontconfig. */
function listFonts(): Promise<string> {
  const args = ["--sort", "--format", "%{file}\t%{charset}\n", "sans-serif"];
  return promisify(execFile)("fc-match", args, { maxBuffer: 2 ** 26 }).then(
    ({ stdout }) => stdout,
    () => "",
  );
}
