import * as fc from "fast-check";
import { expect, it } from "vitest";
import { readPlainReply } from "../../../src/features/holds/plain-reply.ts";

/** Replies are separated by line breaks or by " · ". */
const replies = (table) => table.trim().split(/\n\s*| · /);

const YES = replies(`
  yes · YES!! · ok go ahead · 👍 · 👍🏿 · ✅ · yep 👍🏽 · Yes, that’s right, thanks · lgtm · go for it then
  approved, cheers · sure thing, please proceed · that'd be ideal · ok, that's fine · looks good to us
  please do that · go\u00a0ahead · Ja · oui · ¡Sí! · Да. · はい。 · 네 · हाँ · ใช่ · Tak, proszę`);

const NO = replies(`
  no · Nope! · 👎🏻 · nah, thanks · don't do it · of course not · wait, no · please do not proceed · cancel that
  sorry, that isn't correct · absolutely not · not yet · leave it · no, use the other folder
  Nope. Make it 2 days · actually, no, I'd rather keep the logs · No. There are three of us · no it's the other disk
  change it to Monday · sorry, can you make that 3 days? · archive them instead · that's wrong, I said staging
  Nein! · non · нет · 不要 · いいえ · HAYIR · όχι`);

const UNCLEAR = replies(`
  yes? · ok... · is that ok · is it correct · are the details correct · can you do it · should I confirm · y · sure?!
  yes if it is safe · yes but not the logs · ok, use the other folder · ok delete it · yes tomorrow · ok wait · yes and
  "yes" · 'yes' · > yes · \`yes\` · ~~yes~~ · ||yes|| · !yes · yes /s · yes 🙄 · yes 2 · да? · yеs · ｙｅｓ · 👍👎 · 🏿
  do it right · ok, make it true · confirm that · confirm it is correct
  yeah right · yeah, right · yeah yeah · yeah, sure · sure, sure · oh great · great, just great · great, thanks a lot
  yeah no · no yeah · no problem · no worries · no, go ahead · no, that's fine · why not · not sure · not bad
  not ok go ahead
  thanks · please · thank you · nice · that's okay · that's all right, thanks · that's fine, thanks · right
  sure, right · I'm good · all good · that will do
  please confirm · confirm please · correct it · please correct · don't stop · do not cancel · don't, do it
  I can't approve
  sure that's right · yesterday · hmm ok · no, I want you to go ahead · no, not a problem · no, I want it gone
  no, make it happen · no, use which folder? · no change needed · no, only kidding
  no, that's perfect · no, you're right · nope, no changes · no, I don't mind · no, delete them all · no rush
  make it quick · yes, do that instead · tak · так · igen · ya · ne · nu · ja, aber später · oui mais non · はい？ · да нет · ja...`);

it.each(YES)("approves %s", (reply) => expect(readPlainReply(reply)).toBe("yes"));
it.each(NO)("refuses %s", (reply) => expect(readPlainReply(reply)).toBe("no"));
it.each([...UNCLEAR, "", " \n"])("abstains on %j", (reply) => expect(readPlainReply(reply)).toBeUndefined());

it("reads several messages as one reply", () => {
  expect(readPlainReply("yes\ngo ahead")).toBe("yes");
  expect(readPlainReply("yes\nwait, no")).toBeUndefined();
});

it("abstains on a long reply", () => {
  expect(readPlainReply("yes ".repeat(100))).toBeUndefined();
});

it("never approves a yes that comes with a refusal, a condition or an unknown symbol", async () => {
  const doubt = fc.oneof(
    fc.constantFrom(...NO, "not", "but", "if", "unless", "later", "only", "maybe", "wait", "?"),
    fc.integer({ min: 0x400, max: 0x1fff }).map((code) => `a${String.fromCodePoint(code)}`),
  );
  const gap = fc.constantFrom(" ", ", ", ". ", "\n");
  const property = fc.property(fc.constantFrom(...YES), gap, doubt, (yes, between, other) => {
    expect(readPlainReply(yes + between + other)).not.toBe("yes");
    expect(readPlainReply(other + between + yes)).not.toBe("yes");
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
