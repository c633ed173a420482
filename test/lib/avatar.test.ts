import { decode } from "fast-png";
import { describe, expect, it } from "vitest";
import { avatarFor } from "../../src/lib/avatar.ts";

describe("avatarFor", () => {
  it.each(["coordinator", "研究员", ""])("draws %j as a square PNG with a face on a background", (name) => {
    const [header, base64] = avatarFor(name).split(",");
    const { width, height, channels, data } = decode(Buffer.from(base64, "base64"), { checkCrc: true });
    const pixel = (x, y) => data.slice((y * width + x) * channels, (y * width + x + 1) * channels);

    expect([header, width, height]).toEqual(["data:image/png;base64", 128, 128]);
    expect(pixel(127, 127)).toEqual(pixel(0, 0));
    expect(pixel(64, 45)).not.toEqual(pixel(0, 0));
  });

  it("gives a name the same face every time", () => {
    const first = avatarFor("editor");
    avatarFor("researcher");
    expect(avatarFor("editor")).toBe(first);
  });

  it("gives fifty similar names fifty faces", () => {
    const faces = Array.from({ length: 50 }, (_, index) => avatarFor(`agent-${index}`));
    expect(new Set(faces).size).toBe(50);
  });
});
