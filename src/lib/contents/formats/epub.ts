import { Archive } from "../../files/archive.ts";
import type { Pictures } from "./format.ts";
import { bytesOf, type Contents, type Source } from "./format.ts";
import { asContents, textOfWhole } from "./office.ts";

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const bytes = await bytesOf(source);
  const archive = new Archive(bytes);
  archive.checkSize();
  // Fonts alone may be encrypted in a book that is free to read.
  if (/URI="[^"]*\.x?html?"/.test(archive.text("META-INF/encryption.xml"))) {
    throw new Error("the book is copy-protected; send a copy that is not");
  }
  return asContents(await textOfWhole(bytes, "epub", pictures));
}
