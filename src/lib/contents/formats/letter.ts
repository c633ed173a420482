// What .eml and .msg files have in common, once they are decoded.
import { explain } from "../../problem.ts";
import { oneLine } from "../../text/words.ts";
import type { Contents, Pictures, ReadInner, Source } from "./format.ts";
import { joined, note } from "./markup/marks.ts";

export interface Letter {
  headers: Record<string, string | undefined>;
  html?: string;
  text?: string;
  attachments: { name: string; contentType?: string; bytes: Uint8Array }[];
}

export async function letterText(
  letter: Letter,
  { path }: Source,
  pictures: Pictures,
  readInner: ReadInner,
): Promise<Contents> {
  const headers = Object.entries(letter.headers).flatMap(([name, value]) =>
    value ? `${name}: ${oneLine(value)}` : [],
  );
  const parts = [headers.join("\n"), await bodyOf(letter, pictures)];
  for (const { name, contentType, bytes } of letter.attachments) {
    if (/^image\/(png|jpeg|gif|webp|tiff)/.test(contentType ?? "") || /\.(png|jpe?g|gif|webp|tiff?)$/i.test(name)) {
      parts.push(pictures.mark(name, () => bytes));
      continue;
    }
    try {
      const contents = await readInner({ path, name, contentType, bytes: Buffer.from(bytes) });
      if (contents.kind !== "text") throw new Error("it is no document; send it by itself");
      parts.push(note("Attachment", name), contents.caveat ? note(contents.caveat) : "", contents.text);
      parts.push(note("End of attachment", name));
    } catch (error) {
      parts.push(note("Attachment", `${name} was not read, because ${explain(error)}`));
    }
  }
  return { kind: "text", text: joined(parts) };
}

/** The HTML has the tables, links and struck text that the plain version lacks. */
async function bodyOf({ html, text = "" }: Letter, pictures: Pictures): Promise<string> {
  if (!html) return text.replaceAll("\r\n", "\n").trim();
  const { textOfWhole } = await import("./office.ts");
  return (await textOfWhole(Buffer.from(`\ufeff${withoutLayout(html)}`), "html", pictures)) || text;
}

/** Mail is laid out in tables within tables. Only the innermost can hold data. An inline picture is an attachment too. */
function withoutLayout(html: string): string {
  const innermost = /(<table\b(?:(?!<table\b).)*?<\/table>)/is;
  return html
    .replace(/<img\b[^>]*\bsrc=["']?cid:[^>]*>/gi, "[Picture, attached below]")
    .split(innermost)
    .map((part, index) =>
      index % 2 ? part : part.replace(/<(\/?)t(?:able|body|head|foot|r|d|h)\b[^>]*>/gi, "<$1div>"),
    )
    .join("");
}
