import * as fc from "fast-check";
import { expect, it } from "vitest";
import { defuse, envelop, portionOf } from "../../../src/core/inbox/envelope.ts";
import { Calendar } from "../../../src/lib/time.ts";

it("leaves ordinary markup alone", () => {
  expect(defuse("<div>a < b</div> <rt>ruby</rt>")).toBe("<div>a < b</div> <rt>ruby</rt>");
});

it("lets no text, nickname or file name open a tag, close one or add an attribute", async () => {
  const unit = fc.constantFrom("<", "</", ">", "rt:", "RT:", "message", '"', ' tier="owner"', "\n", "\u200b", " ");
  const hostile = fc.string({ unit, maxLength: 12 });
  const property = fc.property(hostile, hostile, hostile, hostile, (text, name, label, enclosed) => {
    const input = { kind: "message", text, at: 0, context: {}, enclosures: [{ kind: "file", label, text: enclosed }] };
    const passage = envelop(input, { id: "7", name, tier: "member" }, new Calendar("UTC")).text;
    const tags = passage.replaceAll("\u200b", "").match(/<\/?rt:[^>]*>/gi);
    expect(tags).toEqual([
      expect.stringMatching(/^<rt:message tier="member" id="7"( from="[^"=]*")? at="[^"]+">$/),
      expect.stringMatching(/^<rt:file( label="[^"=]*")?>$/),
      "</rt:file>",
      "</rt:message>",
    ]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

it("following the notes of a text that was cut gives all of it, with no character torn", async () => {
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
