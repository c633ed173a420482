import * as fc from "fast-check";
import { expect, it } from "vitest";
import { CARD_TEXT } from "../../../src/core/cards.ts";
import { fingerprint } from "../../../src/features/holds/allowed.ts";
import { holdCard, showArguments } from "../../../src/features/holds/card.ts";

it("spells out characters that would hide part of a command", () => {
  expect(showArguments({ command: "rm\u200b a\r\u3164" })).toBe("rm\\u{200b} a\\u{d}\\u{3164}");
});

it("shows every argument when there is more than a command", () => {
  expect(showArguments({ command: "ls", cwd: "/" })).toBe('# {"cwd":"/"}\nls');
});

it("fits one message and shows each call whole, inside its own code block or in the file", async () => {
  const unit = fc.constantFrom("`", "```", "\n", "rm ", "@everyone", "x".repeat(200));
  const command = fc.string({ unit, minLength: 1, maxLength: 20 });
  const property = fc.property(fc.array(command, { minLength: 1, maxLength: 4 }), command, (commands, reason) => {
    const calls = commands.map((each) => ({ name: "bash", args: { command: `: ${each}` }, reason }));
    const { text, file } = holdCard({ calls }, { name: reason, tier: "owner" });
    expect(text.length).toBeLessThanOrEqual(CARD_TEXT);
    expect(text.match(/```/g) ?? []).toHaveLength(file ? 0 : 2 * calls.length);
    const shown = file ? Buffer.from(file.bytes).toString() : text.replaceAll("\u200b", "");
    for (const { args } of calls) expect(shown).toContain(args.command);
  });
  await fc.assert(property, { seed: 1 });
});

it("takes two calls for the same only if agent, tool and arguments are, in any order of keys", () => {
  const of = (args, name = "write", agent = "scout") => fingerprint(agent, { name, args });
  expect(of({ a: 1, b: { c: 2, d: 3 } })).toBe(of({ b: { d: 3, c: 2 }, a: 1 }));
  const distinct = [
    of({ a: [1, 2] }),
    of({ a: [2, 1] }),
    of({ a: ["1", 2] }),
    of({}),
    of({}, "edit"),
    of({}, "edit", "b"),
  ];
  expect(new Set(distinct).size).toBe(distinct.length);
});
