import { count } from "../text/words.ts";
import type { Contents, Pictures, Source } from "./formats/format.ts";
import { note } from "./formats/markup/marks.ts";
import { formatOf } from "./formats/table.ts";

/** Reads a file in this process. To show a picture it reads the text again, so that the numbers are the same. */
export async function readHere(source: Source): Promise<Contents> {
  const { page, picture } = source;
  if (![page, picture].every((number) => !number || (Number.isInteger(number) && number > 0))) {
    throw new Error("pages and pictures have whole numbers from 1");
  }
  let marked = 0;
  let wanted: (() => Promise<Contents>) | undefined;
  const pictures: Pictures = {
    isFound: () => wanted !== undefined,
    markDrawn(description, show) {
      if (++marked === picture) wanted = show;
      return note(`Picture ${marked}`, description);
    },
    mark: (description, load) =>
      pictures.markDrawn(description, async () => {
        const bytes = load();
        if (!bytes?.length) throw new Error(`picture ${picture} is not stored in it; ask for the picture itself`);
        return (await import("./formats/image.ts")).ofPicture(bytes);
      }),
  };
  const read = async (file: Source): Promise<Contents> =>
    (await (await formatOf(file)).load()).read(file, pictures, read);

  const contents = await read(source);
  if (contents.kind !== "text") return contents;
  if (page) throw new Error("only a PDF's pages can be shown; leave page out, or ask for a picture by its number");
  if (wanted) return wanted();
  if (picture) throw new Error(`it has ${count(marked, "picture")}, so there is no picture ${picture}`);
  return marked > 0 ? { ...contents, pictures: marked } : contents;
}
