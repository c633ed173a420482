import * as fc from "fast-check";
import { expect, test } from "vitest";
import { digestOf, KINDS } from "../../../src/features/memory/memories.ts";

test("shows core facts, then events from today on, nearest first", () => {
  const memories = [
    { id: 1, kind: "event", date: "2030-06-01", text: "Regatta" },
    { id: 2, kind: "event", date: "2030-05-01", text: "Dentist" },
    { id: 3, kind: "event", date: "2030-04-30", text: "Over" },
    { id: 4, kind: "note", date: null, text: "Searched for" },
    { id: 5, kind: "core", date: null, text: "Vegan" },
  ];
  expect(digestOf(memories, "2030-05-01")).toEqual([
    "#5 core: Vegan",
    "#2 event 2030-05-01: Dentist",
    "#1 event 2030-06-01: Regatta",
  ]);
});

test("stays within a fixed size, and says when it has left something out", async () => {
  const memory = fc.record({ kind: fc.constantFrom(...KINDS), length: fc.integer({ min: 1, max: 600 }) });
  await fc.assert(
    fc.property(fc.array(memory, { maxLength: 60, size: "max" }), (drafts) => {
      const memories = drafts.map(({ kind, length }, id) => ({
        id,
        kind,
        date: "2030-05-01",
        text: "x".repeat(length),
      }));
      const lines = digestOf(memories, "2030-01-01");
      const shown = lines.filter((line) => line.startsWith("#"));
      expect(shown.join("\n").length).toBeLessThanOrEqual(3600);
      expect(lines.length > shown.length).toBe(shown.length < memories.filter(({ kind }) => kind !== "note").length);
    }),
    { seed: 1 },
  );
});
