import { readFile } from "node:fs/promises";
import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { lazy } from "../../async.ts";
import { FONT, fontsFor } from "./fonts.ts";
import type { Product } from "./product.ts";

export const LONGEST_SIDE = 2400;

const loadResvg = lazy(() => initWasm(readFile(new URL(import.meta.resolve("@resvg/resvg-wasm/index_bg.wasm")))));

/** An SVG as a PNG. */
export async function make(input: Buffer): Promise<Product> {
  const svg = input.toString();
  if (/<foreignObject\b|<(image|use)\b[^>]*href\s*=\s*["'](?!data:|#)/.test(svg))
    throw new Error("it holds HTML or links to other files, which would be left out; save it as a PNG");
  return { kind: "product", bytes: await rasterise(svg) };
}

/** At twice its size, as far as `LONGEST_SIDE` allows. */
export async function rasterise(svg: string): Promise<Uint8Array> {
  const [fontBuffers] = await Promise.all([fontsFor(svg.replace(/<[^>]*>/g, "")), loadResvg()]);
  // A font that the drawing names is not there, and its text would be left out.
  const inOurFont = svg.replace(/ font-family="[^"]*"/g, ` font-family="${FONT}"`);
  // resvg draws the next letter over the Thai vowel am, unless it is written in its two parts.
  const drawable = inOurFont.replace(/([\u0e48-\u0e4b]?)\u0e33/g, "\u0e4d$1\u0e32");
  // Only the outermost tag is read, since most of the time goes into parsing.
  const frame = new Resvg(/<svg\b[^>]*[^/]>/.exec(svg)?.[0].concat("</svg>") ?? svg);
  const zoom = Math.min(2, LONGEST_SIDE / Math.max(frame.width, frame.height));
  frame.free();
  const font = { fontBuffers, defaultFontFamily: FONT };
  const drawing = new Resvg(drawable, { fitTo: { mode: "zoom", value: zoom }, font });
  const picture = drawing.render();
  const png = picture.asPng();
  picture.free();
  drawing.free();
  return png;
}
