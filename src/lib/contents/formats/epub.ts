import { strFromU8 } from "fflate";
import { Archive } from "../../files/archive.ts";
import { bytesOf, type Contents, type Pictures, type Source } from "./format.ts";
import { classesIn } from "./markup/css.ts";
import { asContents, textOfWhole } from "./office.ts";

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const bytes = await bytesOf(source);
  const archive = new Archive(bytes);
  archive.checkSize();
  // Fonts alone may be encrypted in a book that is free to read.
  if (/URI="[^"]*\.x?html?"/.test(archive.text("META-INF/encryption.xml"))) {
    throw new Error("the book is copy-protected; send a copy that is not");
  }
  const textsOf = (ending: RegExp): [string, string][] =>
    Object.entries(archive.unpack(({ name }) => ending.test(name))).map(([name, data]) => [name, strFromU8(data)]);
  const spellOut = classesIn(
    textsOf(/\.css$/i)
      .map(([, css]) => css)
      .join(""),
  );
  const book = spellOut ? archive.with(textsOf(/\.x?html?$/i).map(([name, html]) => [name, spellOut(html)])) : bytes;
  return asContents(await textOfWhole(book, "epub", pictures));
}
