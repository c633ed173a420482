// libvips shrinks an image as it decodes it, so most kinds never lie in memory whole.
import Vips from "wasm-vips";
import { lazy } from "../../async.ts";
import { type Contents, pastLimit, type Source } from "./format.ts";

const MOST_MEGAPIXELS = 250;
/** Providers scale larger images down themselves, after charging for the upload with every request. */
export const LONGEST_SIDE = 1568;
const AIMED_BYTES = 400 * 1024;
const QUALITIES = [80, 60, 40];

const loadVips = lazy(async () => {
  const vips = await Vips({ dynamicLibraries: [] });
  vips.concurrency(1);
  vips.Cache.max(0);
  return vips;
});

export function read({ path, bytes }: Source): Promise<Contents> {
  return reduce(bytes ?? path);
}

/** Documents also hold drawings in formats that only Office can draw. */
export async function ofPicture(bytes: Uint8Array): Promise<Contents> {
  if (/^(\x89PNG|\xff\xd8|GIF8|RIFF|II\*|MM\0\*)/.test(Buffer.from(bytes.subarray(0, 4)).toString("latin1")))
    return reduce(bytes);
  throw new Error("that picture's format cannot be shown; export the document as PDF, and look at the page");
}

/** From red, green, blue and alpha, row by row. */
export async function ofPixels(pixels: Uint8Array, width: number, height: number): Promise<Contents> {
  const { Image, BandFormat } = await loadVips();
  using image = Image.newFromMemory(pixels, width, height, 4, BandFormat.uchar);
  using colours = image.extractBand(0, { n: 3 });
  using coloured = colours.copy({ interpretation: "srgb" });
  return encode(coloured, false);
}

/** Always a still, upright PNG or JPEG, which every provider takes, and without metadata such as a photo's place. */
async function reduce(file: string | Uint8Array): Promise<Contents> {
  const { Image } = await loadVips();
  const { megapixels, hasProfile } = headerOf(Image, file);
  if (megapixels > MOST_MEGAPIXELS) throw pastLimit(megapixels, MOST_MEGAPIXELS, "megapixels", "send a smaller one");
  // The profile goes with the metadata, so the colours must do without it.
  const options = { size: "down", fail_on: "error", ...(hasProfile && { output_profile: "srgb" }) };
  using thumbnail = unlessDamaged(() =>
    typeof file === "string"
      ? Image.thumbnail(file, LONGEST_SIDE, options)
      : Image.thumbnailBuffer(file, LONGEST_SIDE, options),
  );
  using decoded = unlessDamaged(() => thumbnail.copyMemory());
  return encode(decoded, decoded.getString("vips-loader").startsWith("jpeg"));
}

/** Opening a WebP or a GIF sets a whole frame aside, which is freed before the decoding begins. */
function headerOf(Image: typeof Vips.Image, file: string | Uint8Array): { megapixels: number; hasProfile: boolean } {
  using header = unlessDamaged(() => (typeof file === "string" ? Image.newFromFile(file) : Image.newFromBuffer(file)));
  return { megapixels: (header.width * header.height) / 1e6, hasProfile: header.getTypeof("icc-profile-data") !== 0 };
}

/** Screenshots and drawings stay lossless where that is small enough. */
function encode(image: Vips.Image, isPhoto: boolean): Contents {
  if (!isPhoto) {
    const bytes = image.pngsaveBuffer({ keep: "none" });
    if (bytes.length <= AIMED_BYTES) return { kind: "image", bytes, mimeType: "image/png" };
  }
  using opaque = image.hasAlpha() ? image.flatten({ background: 255 }) : image.copy();
  let bytes: Uint8Array = new Uint8Array();
  for (const Q of QUALITIES) {
    bytes = opaque.jpegsaveBuffer({ Q, keep: "none", optimize_coding: true });
    if (bytes.length <= AIMED_BYTES) break;
  }
  return { kind: "image", bytes, mimeType: "image/jpeg" };
}

function unlessDamaged(decode: () => Vips.Image): Vips.Image {
  try {
    return decode();
  } catch (cause) {
    throw new Error("the image is damaged and cannot be read", { cause });
  }
}
