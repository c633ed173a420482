import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits } from "../../../src/lib/files/edits.ts";

const edit = (text, ...pairs) =>
  applyEdits(
    text,
    pairs.map(([oldText, newText, replaceAll]) => ({ oldText, newText, replaceAll })),
    (shown) => shown.replaceAll("hunter2", "[secret]"),
  );

test.each([
  ["spaces at a line's end", "one  \ntwo\t\nthree", "one\ntwo\nthree", "one\n2\nthree", "one  \n2\nthree"],
  ["spaces that only the quote has", "one\ntwo", "one \ntwo", "1", "1"],
  ["a no-break space", "pay 5\u00a0kg now", "5 kg", "6 kg", "pay 6 kg now"],
  ["a zero-width space", "\ufeffab\u200bcd\u200be", "abcd", "x", "\ufeffx\u200be"],
  ["an accent stored apart", "cafe\u0301 cre\u0300me!", "crème", "noir", "cafe\u0301 noir!"],
  ["curly quotes and dashes", "“a” – it’s b", "it's b", "c", "“a” – c"],
  ["line breaks of both styles", "a\r\nb \r\nc\nd", "\nb\nc", "\nx", "a\r\nx\nd"],
])("an edit gets past %s, and changes nothing else", (_, before, oldText, newText, after) => {
  expect(edit(before, [oldText, newText])).toBe(after);
});

test("an exact match wins, and two that only look alike are refused", () => {
  expect(edit("it’s it's", ["it's", "x"])).toBe("it’s x");
  expect(() => edit("it’s it‘s", ["it's", "x"])).toThrow("more than once");
  expect(edit("it’s it‘s", ["it's", "x", true])).toBe("x x");
});

test("several edits may quote the old text or each other's results, and a failure names its edit", () => {
  expect(edit("left right", ["left", "right"], ["right", "left"])).toBe("right left");
  expect(edit("one", ["one", "two"], ["two", "three"])).toBe("three");
  expect(() => edit("abc", ["ab", "x"], ["bc", "y"])).toThrow("in edit 2 is not in the file");
});

test("a near miss shows the nearest lines, with secrets masked", () => {
  const text = `${"filler\n".repeat(50)}build:\n\tlogin hunter2 --fast\nend\n${"filler\n".repeat(50)}`;
  expect(() => edit(text, ["    login --fast", "x"])).toThrow(/line 51:\nbuild:\n\tlogin \[secret\] --fast\nend\n$/);
});

test("whatever unseen characters surround a match, they stay", async () => {
  const noise = fc.string({ unit: fc.constantFrom("a", " ", "\n", "\u00a0", "\u200b", "e\u0301", "’", "😀") });
  const property = fc.property(noise, noise, (before, after) => {
    expect(edit(`${before}X\u00a0\u200bY${after}`, ["X Y", "Z"])).toBe(`${before}Z${after}`);
  });
  await fc.assert(property, { seed: 1 });
});
