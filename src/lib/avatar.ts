// A face is a stack of rounded boxes, mirrored about the middle. It stays inside the circle that Discord crops to.
import { createHash } from "node:crypto";
import { encode } from "fast-png";

const SIZE = 128;
const MIDDLE = SIZE / 2;

type Color = [red: number, green: number, blue: number];

interface Palette {
  background: Color;
  skin: Color;
  accent: Color;
  ink: Color;
  white: Color;
}

/** `x` is the distance of its centre from the middle. Without a `radius`, its ends are fully round. */
type Box = [color: keyof Palette, x: number, y: number, width: number, height: number, radius?: number];

// biome-ignore format: one variant a line
const FEATURES: Record<string, Box[][]> = {
  ears: [
    [["skin", 29, 35, 28, 28], ["accent", 29, 35, 14, 14]],
    [["skin", 17, 32, 19, 44], ["accent", 17, 30, 8, 26]],
    [["skin", 0, 28, 5, 20], ["accent", 0, 18, 15, 15]],
    [["skin", 19, 31, 5, 20], ["accent", 19, 22, 12, 12]],
    [["ink", 0, 66, 96, 88], ["background", 0, 66, 86, 78], ["background", 0, 96, 96, 30, 1], ["accent", 44, 70, 18, 32]],
    [["accent", 0, 30, 20, 26], ["accent", 16, 35, 18, 20]],
  ],
  head: [
    [["skin", 0, 71, 82, 76]],
    [["skin", 0, 71, 78, 72, 18]],
    [["skin", 0, 71, 88, 68, 30]],
  ],
  mouth: [
    [["ink", 0, 81, 28, 26], ["skin", 0, 76, 32, 26]],
    [["ink", 0, 84, 26, 26], ["skin", 0, 77, 30, 14, 1]],
    [["ink", 0, 84, 30, 26], ["skin", 0, 77, 34, 14, 1], ["white", 0, 86, 18, 4, 1]],
    [["ink", 5, 86, 14, 14], ["skin", 5, 83, 13, 13], ["ink", 0, 82, 8, 6]],
  ],
  cheeks: [[], [["accent", 26, 83, 11, 8]]],
  eyes: [
    [["ink", 16, 65, 11, 15], ["white", 15, 62, 4, 4]],
    [["white", 17, 64, 22, 22], ["ink", 16, 65, 12, 12]],
    [["ink", 17, 65, 17, 17], ["skin", 17, 70, 17, 17]],
    [["ink", 0, 63, 12, 3], ["ink", 17, 64, 26, 26], ["white", 17, 64, 20, 20], ["ink", 16, 65, 9, 9]],
    [["ink", 0, 64, 60, 24], ["white", 15, 64, 9, 12]],
  ],
};

/** A face for an agent, as a PNG data URI. The same name always gives the same face. */
export function avatarFor(name: string): string {
  const hash = createHash("sha256").update(name).digest();
  const palette = paletteFor(hash.subarray(0, 3));
  const features = Object.values(FEATURES).flatMap((variants, index) => {
    return variants[hash.readUInt8(3 + index) % variants.length] ?? [];
  });

  const pixels = Buffer.alloc(SIZE * SIZE * 3, Buffer.from(palette.background));
  for (const box of features) paint(pixels, box, palette);
  const png = encode({ width: SIZE, height: SIZE, channels: 3, data: pixels }, { zlib: { level: 1 } });
  return `data:image/png;base64,${Buffer.from(png).toString("base64")}`;
}

function paletteFor(bytes: Buffer): Palette {
  const hue = (bytes.readUInt8(0) / 256) * 360;
  const skinHue = hue + 60 * (bytes.readUInt8(1) % 6);
  return {
    background: hsl(hue, 0.6, bytes.readUInt8(2) % 2 === 0 ? 0.36 : 0.48),
    skin: hsl(skinHue, 0.8, 0.86),
    accent: hsl(hue + 180, 0.9, 0.7),
    ink: hsl(hue, 0.4, 0.14),
    white: [255, 255, 255],
  };
}

function hsl(hue: number, saturation: number, lightness: number): Color {
  const swing = saturation * Math.min(lightness, 1 - lightness);
  const channel = (offset: number): number => {
    const sector = (offset + hue / 30) % 12;
    return Math.round(255 * (lightness - swing * Math.max(-1, Math.min(sector - 3, 9 - sector, 1))));
  };
  return [channel(0), channel(8), channel(4)];
}

/** Paints a box and its mirror image. A pixel on the edge takes a share of the colour, which smooths the outline. */
function paint(pixels: Buffer, box: Box, palette: Palette): void {
  const [colorName, centerX, centerY, width, height, radius = Math.min(width, height) / 2] = box;
  const color = palette[colorName];
  for (let y = Math.floor(centerY - height / 2); y < centerY + height / 2; y++) {
    for (let x = Math.max(0, Math.floor(centerX - width / 2)); x < centerX + width / 2; x++) {
      const dx = Math.max(0, Math.abs(x + 0.5 - centerX) - width / 2 + radius);
      const dy = Math.max(0, Math.abs(y + 0.5 - centerY) - height / 2 + radius);
      const coverage = Math.min(1, radius + 0.5 - Math.sqrt(dx * dx + dy * dy));
      if (coverage <= 0) continue;
      blend(pixels, y * SIZE + MIDDLE + x, color, coverage);
      blend(pixels, y * SIZE + MIDDLE - 1 - x, color, coverage);
    }
  }
}

function blend(pixels: Buffer, pixel: number, color: Color, coverage: number): void {
  for (let channel = 0; channel < 3; channel++) {
    const offset = pixel * 3 + channel;
    pixels[offset] = Math.round((pixels[offset] ?? 0) * (1 - coverage) + (color[channel] ?? 0) * coverage);
  }
}
