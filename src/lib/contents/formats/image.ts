// libvips shrinks an image as it decodes it, so most kinds never lie in memory whole.
import Vips from "wasm-vips";
import { lazy } from "../../async.ts";
import { type Contents, pastLimit, type Source } from "./format.ts";

const MOST_MEGAPIXELS = 250;
/** Providers scale larger images down themselves, after charging for the upload with every request. */
const LONGEST_SIDE = 1568;
const AIMED_BYTES = 400 * 1024;
const QUALITIES = [80, 60, 40];

const loadVips = lazy(async () => {
  const vips = await Vips({ dynamicLibraries: [] });
  vips.concurrency(1);
  vips.Cache.max(0);
  return vips;
});

/** Always a still, upright PNG or JPEG, which every provider takes, and without metadata such as a photo's place. */
export async function read({ path }: Source): Promise<Contents> {
  const { Image } = await loadVips();
  const { megapixels, hasProfile } = headerOf(Image, path);
  if (megapixels > MOST_MEGAPIXELS) throw pastLimit(megapixels, MOST_MEGAPIXELS, "megapixels", "send a smaller one");
  // The profile goes with the metadata, so the colours must do without it.
  const options = { size: "down", fail_on: "error", ...(hasProfile && { output_profile: "srgb" }) };
  using thumbnail = unlessDamaged(() => Image.thumbnail(path, LONGEST_SIDE, options));
  using decoded = unlessDamaged(() => thumbnail.copyMemory());
  return encode(decoded);
}

/** Opening a WebP or a GIF sets a whole frame aside, which is freed before the decoding begins. */
function headerOf(Image: typeof Vips.Image, path: string): { megapixels: number; hasProfile: boolean } {
  using header = unlessDamaged(() => Image.newFromFile(path));
  return { megapixels: (header.width * header.height) / 1e6, hasProfile: header.getTypeof("icc-profile-data") !== 0 };
}

/** Screenshots and drawings stay lossless where that is small enough. */
function encode(image: Vips.Image): Contents {
  if (!image.getString("vips-loader").startsWith("jpeg")) {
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
