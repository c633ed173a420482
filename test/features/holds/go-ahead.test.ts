import * as fc from "fast-check";
import { expect, it } from "vitest";
import { answerOf, replyTo as replyOnSurface, standsAfter } from "../../../src/features/holds/go-ahead.ts";
import { HOUR } from "../../../src/lib/time.ts";

const isAfter = (message, other) => Number(message) > Number(other);
const replyTo = (cards, messages, options = {}) => replyOnSurface(cards, messages, { isAfter, ...options });
const card = { message: "100", openedAt: 0, isLastPost: true };
const said = (text, more = {}) => ({ text, message: "101", at: 1, ...more });
const SURE = { goAhead: { answer: "yes", confidence: 1 } };

it("counts a yes to an old card only while the card is the last post", () => {
  const late = [said("yes", { at: HOUR })];
  expect(replyTo([card], late)?.local).toBe("yes");
  expect(replyTo([{ ...card, isLastPost: false }], late)).toBeUndefined();
});

it("needs no judge for a plain reply to the card, whatever was said since", () => {
  const buried = [{ ...card, isLastPost: false }];
  expect(replyTo(buried, [said("yes", { replyTo: "100" })])?.local).toBe("yes");
  expect(replyTo(buried, [said("yes")])).toMatchObject({ local: undefined });
});

it("counts only messages that the surface says came after the card", () => {
  expect(replyTo([card], [said("yes", { message: "99" })])).toBeUndefined();
  expect(replyTo([card], [said("yes", { message: "1000" })])?.local).toBe("yes");
});

it("counts only a reply when the messages could have meant another card", () => {
  expect(replyTo([card], [said("yes")], { contested: true })).toBeUndefined();
  expect(replyTo([card], [said("yes", { replyTo: "100" })], { contested: true })?.card).toBe(card);
});

it("counts no replies that are to different posts", () => {
  expect(replyTo([card], [said("no", { replyTo: "100" }), said("yes", { replyTo: "7" })])).toBeUndefined();
});

it("tells the judge that something was quoted, but not what", () => {
  const reply = replyTo([card], [said("> Shall I keep them?\nyes")]);
  expect(reply).toMatchObject({ words: "[quoted text, left out]\nyes", local: undefined });
});

it("leaves a yes with an attachment to the judge", () => {
  expect(replyTo([card], [said("yes", { enclosures: [{ kind: "file" }] })])).toMatchObject({ local: undefined });
});

it("lets a yes stand only after messages that plainly agree with it", () => {
  expect(standsAfter([])).toBe(true);
  expect(standsAfter([said("thanks"), said("go ahead")])).toBe(true);
  for (const text of ["wait", "no", "only the old ones"]) expect(standsAfter([said(text)])).toBe(false);
});

it("approves only on words of the writer's own, after the card, whatever the judge says", async () => {
  const message = fc.record({
    text: fc.constantFrom("yes", "> yes", ">>> a\nyes", "```yes```", '"yes"', "`yes`", "", "yes ".repeat(2000)),
    message: fc.constantFrom("99", "101"),
    edited: fc.boolean(),
    forOthers: fc.boolean(),
    at: fc.constant(1),
  });
  const property = fc.property(fc.array(message, { maxLength: 3 }), (messages) => {
    const reply = replyTo([card], messages);
    const after = messages.filter(({ message }) => message === "101");
    const isTainted = ({ text, edited, forOthers }) => edited || forOthers || text.length > 4000;
    const isGoAhead = after.some(({ text }) => text === "yes") && !after.some(isTainted);
    expect(reply !== undefined && answerOf(reply, SURE, 0.6) === "yes").toBe(isGoAhead);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

it.for([
  "no",
  "nein",
  "What would that delete?",
  "which folder is that",
  "löscht das alles?",
  "I have no idea",
  "Please don't delete it",
  "yes, but keep today's",
  "ok wait",
  "I'm not sure",
])("takes no judge's word that %j is a go-ahead", (text) => {
  const reply = replyTo([{ ...card, isLastPost: false }], [said(text)]);
  expect(answerOf(reply, SURE, 0.6)).toBe("other");
});

it.for([
  "Get rid of it then",
  "You have my blessing",
  "no problem, nuke the folder",
  "I don't see why not",
  "Go ahead, I don't need them. How long will it take?",
  "Sorry for the delay, yes",
  "weg damit",
])("leaves it to the judge whether %j is a go-ahead", (text) => {
  expect(answerOf(replyTo([card], [said(text)]), SURE, 0.6)).toBe("yes");
});
