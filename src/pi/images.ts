import { resizeImage } from "@earendil-works/pi-coding-agent";

/** Providers scale larger images down themselves, after charging for the upload with every request. */
const LIMITS = { maxWidth: 1568, maxHeight: 1568, maxBytes: 1.5 * 2 ** 20 };

/** Gives undefined for bytes that are no readable image. */
export async function shrinkImage(
  bytes: Uint8Array,
  mimeType: string,
): Promise<{ bytes: Buffer; mimeType: string } | undefined> {
  const image = await resizeImage(bytes, mimeType, LIMITS);
  return image ? { bytes: Buffer.from(image.data, "base64"), mimeType: image.mimeType } : undefined;
}
