import * as fc from "fast-check";
import { expect, test } from "vitest";
import { withChanges, withRestrictions } from "../../../src/surfaces/discord/visibility.ts";

const VIEW = "1024";
const IDS = ["1", "2", "3", "4"];
const allow = (id: string) => ({ id, type: 0, allow: VIEW, deny: "0" });
const deny = (id: string) => ({ id, type: 0, allow: "0", deny: VIEW });
const rules = fc.tuple(...IDS.map((id) => fc.constantFrom([], [allow(id)], [deny(id)]))).map((each) => each.flat());
const has = (list: { id: string }[], id: string, side: string) => list.some((it) => it.id === id && it[side] === VIEW);

test("a change of access reaches the rules that it names, and spares those set by hand", async () => {
  expect(withChanges([allow("1"), allow("3")], [allow("1")], [deny("1"), allow("2")])).toEqual([
    deny("1"),
    allow("2"),
    allow("3"),
  ]);
  await fc.assert(
    fc.property(rules, rules, (before, after) => {
      expect(withChanges(before, before, after)).toEqual(after);
      expect(withChanges(after, before, before)).toEqual(after);
    }),
    { seed: 6 },
  );
});

test("a channel changed by hand takes every new restriction and never opens further", async () => {
  await fc.assert(
    fc.property(rules, rules, rules, (current, before, after) => {
      const result = withRestrictions(current, before, after);
      for (const id of IDS) {
        const newlyDenied = has(after, id, "deny") && !has(before, id, "deny");
        const withdrawn = has(before, id, "allow") && !has(after, id, "allow");
        expect(has(result, id, "deny")).toBe(has(current, id, "deny") || newlyDenied);
        expect(has(result, id, "allow")).toBe(has(current, id, "allow") && !withdrawn && !newlyDenied);
      }
      expect(withRestrictions(result, before, after)).toEqual(result);
    }),
    { seed: 7 },
  );
});
