import { shrinkImage } from "../../pi/images.ts";

export type Contents = { kind: "text"; text: string } | { kind: "image"; bytes: Buffer };

const IMAGE_TYPES = /^image\/(png|jpeg|gif|webp)\b/;

/** What a model can be given of a file. The error completes the sentence "It was skipped because". */
export async function contentsOf(bytes: Uint8Array, contentType: string): Promise<Contents> {
  const imageType = IMAGE_TYPES.exec(contentType)?.[0];
  if (imageType) {
    const image = await shrinkImage(bytes, imageType);
    if (!image) throw new Error("the image is damaged and cannot be read");
    return { kind: "image", bytes: image };
  }
  return {
    kind: "text",
    text: contentType.startsWith("application/pdf") ? await pdfText(bytes) : plainText(bytes, contentType),
  };
}

async function pdfText(bytes: Uint8Array): Promise<string> {
  const { extractText, getDocumentProxy } = await import("unpdf");
  // The reader takes the buffer over, so it gets a copy.
  const pages = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 })
    .then((pdf) => extractText(pdf).finally(() => pdf.loadingTask.destroy()))
    .catch((cause: unknown) => {
      throw new Error("the PDF is damaged or needs a password", { cause });
    });
  const text = pages.text.join("\n\n");
  if (!text.trim()) throw new Error("the PDF holds no text; send its pages as images");
  return text;
}

/** Discord names the encoding that it found in a text file. */
function plainText(bytes: Uint8Array, contentType: string): string {
  const unreadable = "its type cannot be read: it is not an image, a PDF or UTF-8 text";
  let text: string;
  try {
    const encoding = /charset=([\w-]+)/i.exec(contentType)?.[1]?.replace(/-sig$/i, "");
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(unreadable, { cause });
  }
  if (text.includes("\0")) throw new Error(unreadable);
  return text;
}
