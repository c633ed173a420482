import { detectSupportedImageMimeTypeFromFile, resizeImage } from "@earendil-works/pi-coding-agent";

/** Providers scale larger images down themselves, after charging for the upload with every request. */
const LIMITS = { maxWidth: 1568, maxHeight: 1568, maxBytes: 1.5 * 2 ** 20 };

/** Gives undefined for bytes that are no readable image. */
export async function shrinkImage(bytes: Uint8Array, mimeType: string): Promise<Buffer | undefined> {
  const image = await resizeImage(bytes, mimeType, LIMITS);
  return image ? Buffer.from(image.data, "base64") : undefined;
}

/** By the file's content. Its name may say otherwise, and providers refuse an image that is not what it claims. */
export async function imageTypeOf(path: string): Promise<string> {
  const type = await detectSupportedImageMimeTypeFromFile(path);
  if (!type || type === "image/bmp") throw new Error("the image is not a still PNG, a JPEG, a GIF or a WebP");
  return type;
}
