// Pictures and sound, as hard to compress as real ones.
import Vips from "wasm-vips";
import { lazy } from "../../src/lib/async.ts";
import { fixture } from "./documents.ts";
import type { Texts } from "./texts.ts";

const loadVips = lazy(() => Vips({ dynamicLibraries: [] }));

/** Soft shapes with a sensor's grain. `format` is a file's ending, with libvips's options. */
export async function photo(width: number, format: string): Promise<Buffer> {
  const { Image } = await loadVips();
  const shapes = [1, 2, 3].map((seed) => Image.perlin(400, 300, { cell_size: 20 * seed, uchar: true, seed }));
  const grain = Image.gaussnoise(500, 375, { mean: 0, sigma: 5, seed: 1 }).copyMemory();
  const scene = Image.bandjoin(shapes).resize(width / 400, { kernel: "linear" });
  const grainy = scene.add(grain.embed(0, 0, scene.width, scene.height, { extend: "repeat" }));
  return Buffer.from(grainy.cast("uchar").copy({ interpretation: "srgb" }).writeToBuffer(format));
}

/** Lines of dark marks on a flat ground. */
export async function screenshot(texts: Texts, width: number, format: string): Promise<Buffer> {
  const { Image } = await loadVips();
  const height = (width * 9) / 16;
  const letters = Array.from({ length: 26 }, () => Array.from({ length: 160 }, () => 40 + 100 * texts.number(3)));
  const pixels = new Uint8Array(width * height).fill(250);
  for (let top = 20; top + 16 < height; top += 28) {
    for (const [column, sign] of [...texts.words(width / 80)].slice(0, width / 12).entries()) {
      letters[sign.charCodeAt(0) - 97]?.forEach((shade, dot) => {
        pixels[(top + Math.floor(dot / 10)) * width + 11 * column + (dot % 10)] = shade;
      });
    }
  }
  const grey = Image.newFromMemory(pixels, width, height, 1, "uchar");
  return Buffer.from(grey.colourspace("srgb").writeToBuffer(format));
}

/** A real voice message of some three seconds, with its sound repeated. */
export function voiceMessage(seconds: number): Buffer {
  const [head, tags, ...sound] = fixture("voice-message.ogg")
    .toString("latin1")
    .split(/(?=OggS\0)/);
  return Buffer.from(head + tags + sound.join("").repeat(Math.ceil(seconds / 3.5)), "latin1");
}

/** Only its first bytes are looked at, so the rest is noise. */
export function mp3(texts: Texts, bytes: number): Buffer {
  return Buffer.concat([Buffer.from("ID3\x04\0"), Buffer.alloc(bytes).map(() => texts.number(256))]);
}
