import * as fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf } from "../../../src/core/inbox/contents.ts";
import { portionOf } from "../../../src/core/inbox/envelope.ts";
import { pdf } from "./samples.ts";

test.each([
  ["UTF-8 with a byte order mark", Buffer.from("\ufeffGröße"), "text/plain; charset=UTF-8-SIG"],
  ["UTF-16", Buffer.from("\ufeffGröße", "utf16le"), "text/plain; charset=UTF-16"],
  ["Windows-1252", Buffer.from("Größe", "latin1"), "text/csv; charset=Windows-1252"],
  ["a file of no known type", Buffer.from("Größe"), ""],
])("reads %s as text", async (_, bytes, type) => {
  expect(await contentsOf(bytes, type)).toEqual({ kind: "text", text: "Größe" });
});

test.each([
  ["an archive", Buffer.from("PK\x03\x04\0\0"), "application/zip", /type cannot be read/],
  ["text that is not in the encoding named", Buffer.from("Größe", "latin1"), "text/plain; charset=utf-8", /UTF-8/],
  ["a damaged image", Buffer.from("no image"), "image/png", /damaged/],
  ["a damaged PDF", Buffer.from("%PDF-1.4 no more"), "application/pdf", /damaged/],
  ["a scanned PDF", pdf(""), "application/pdf", /holds no text/],
])("says why it cannot read %s", async (_, bytes, type, reason) => {
  await expect(contentsOf(bytes, type)).rejects.toThrow(reason);
});

test("following the notes of a text that was cut gives all of it, with no character torn", async () => {
  const unit = fc.string({ unit: fc.constantFrom("a", "\n", "十", "😀"), minLength: 1 });
  await fc.assert(
    fc.property(unit, fc.integer({ min: 1, max: 20_000 }), (part, times) => {
      const text = part.repeat(times);
      let read = "";
      for (let next: string | undefined = "0"; next; ) {
        const [portion, offset] = portionOf(text, { id: "7", length: text.length }, Number(next), 19_999).split(
          /\n\[Cut .*"offset": (\d+)}\.\]$/,
        );
        read += portion;
        next = offset;
      }
      return read === text;
    }),
    { seed: 1 },
  );
});
