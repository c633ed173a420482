import { expect, test } from "vitest";
import { speechIn } from "../../../src/features/voice/feature.ts";

test.each([
  "[BLANK_AUDIO]",
  " [ Silence ]\n [MUSIC]\n",
  "(wind blowing)",
  "*coughs*",
  "♪ ♪",
  "（音楽）",
  "[inaudible] ...",
])("%j is no speech", (transcript) => expect(speechIn(transcript)).toBe(""));

test("marks are taken from among words, and the speaker's own brackets stay", () => {
  expect(speechIn(" (door slams)\n Book it. [BLANK_AUDIO]\n")).toBe("Book it.");
  const said = "Take two (or three) of list[first], 2 * 3 * 4, to [inaudible] Street.";
  expect(speechIn(said)).toBe(said);
});
