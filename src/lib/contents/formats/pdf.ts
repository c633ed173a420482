import { readFile } from "node:fs/promises";
import { getDocumentProxy } from "unpdf";
import { type Contents, pastLimit, type Source } from "./format.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;
type TextContent = Awaited<ReturnType<Page["getTextContent"]>>;

const MOST_PAGES = 5000;
const MOST_ON_A_PAGE = 500_000;

export async function read({ path }: Source): Promise<Contents> {
  const pdf = await getDocumentProxy(new Uint8Array(await readFile(path)), { verbosity: 0 }).catch(damaged);
  if (pdf.numPages > MOST_PAGES) throw pastLimit(pdf.numPages, MOST_PAGES, "pages", "send it in parts");
  const pages: string[] = [];
  // One page at a time: unpdf's own extractText holds them all in memory at once.
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number).catch(damaged);
    const text = await textOf(page).catch(damaged);
    if (text.length > MOST_ON_A_PAGE) {
      throw new Error(
        `page ${number} has more than the limit of ${MOST_ON_A_PAGE.toLocaleString("en")} characters; send it as text`,
      );
    }
    pages.push(text);
    page.cleanup();
  }
  const text = pages.join("\n\n");
  if (!text.trim()) throw new Error("the PDF holds no text; send its pages as images");
  return { kind: "text", text };
}

/** Stops once it is past the limit, since a small stream can unpack to any length. */
async function textOf(page: Page): Promise<string> {
  const chunks: ReadableStream<TextContent> = page.streamTextContent();
  let text = "";
  for await (const { items } of chunks.values({ preventCancel: true })) {
    text += items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
    if (text.length > MOST_ON_A_PAGE) break;
  }
  return text;
}

function damaged(cause: unknown): never {
  throw new Error("the PDF is damaged or needs a password", { cause });
}
