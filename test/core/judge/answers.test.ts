import * as fc from "fast-check";
import { expect, test } from "vitest";
import { instructionsFor, readVerdict } from "../../../src/core/judge/chat.ts";
import { classifierQuestions, classifierVerdict } from "../../../src/core/judge/classifier.ts";
import { evidenceOf, LONGEST_MESSAGE } from "../../../src/core/judge/evidence.ts";
import { LEVEL_QUESTION } from "../../../src/core/models/level-question.ts";
import { speakersQuestion } from "../../../src/features/groups/question.ts";
import { goAheadQuestion } from "../../../src/features/holds/question.ts";
import { SIZE_QUESTION } from "../../../src/features/routing/question.ts";

const thinking = { level: "high", confidence: 0.8 };
const everything = [
  LEVEL_QUESTION,
  SIZE_QUESTION,
  goAheadQuestion("rm -r old", "yes"),
  speakersQuestion([{ name: "editor", role: "Edits." }]),
];

test.for([
  JSON.stringify({ thinking }),
  `Here you are:\n\`\`\`json\n${JSON.stringify({ thinking })}\n\`\`\``,
  `<think>Perhaps {"thinking": "low"}?</think>${JSON.stringify({ thinking })}`,
  '{"thinking": {"level": " High", "confidence": 0.8}}',
  '{"thinking": {"level": "high", "confidence": "0.8"}}',
  '{"Thinking": {"Level": "high", "confidence": 0.8,},}',
  `${JSON.stringify({ thinking })}\n${JSON.stringify({ thinking })}\n{"thinking": {"le`,
  `${JSON.stringify({ thinking })}}}`,
  JSON.stringify({ thinking }).slice(0, -1),
  JSON.stringify([{ thinking, reason: 'a } and a " in text' }]),
  JSON.stringify(thinking),
  '{"thinking": "high", "confidence": 0.8}',
])("a chat model's answer is found in %j", (text) => {
  expect(readVerdict(text, [LEVEL_QUESTION])).toEqual({ thinking });
});

const yes = '{"goAhead": {"answer": "yes", "confidence": 0.9}}';
const approves = (text: string) => readVerdict(text, everything).goAhead?.answer === "yes";

test.for([yes, `${yes}}`, yes + yes, yes.replace("0.9", '"0.9"'), `<think>Is it a no?</think>Here it is: ${yes}`])(
  "%j approves",
  (text) => {
    expect(readVerdict(text, everything)).toEqual({ goAhead: { answer: "yes", confidence: 0.9 } });
  },
);

test.for([
  ...["true", "null", '""', '"high"', '"0x1"', "[1]", "90", '"90"', "-1"].map((value) => yes.replace("0.9", value)),
  '{"goAhead": {"answer": "no", "answer": "yes", "confidence": 0.9}}',
  '{"goAhead": {"answer": "yes", "confidence": 0.1, "confidence": 0.9}}',
  '{"goAhead": {"answer": "yes", "confidence": 0.9}, "approved": false}',
  '{"goAhead": "yes", "confidence": 0.9}',
  '{"answer": "yes", "confidence": 0.9}',
  `{"example": ${yes}}`,
  `<think>Perhaps ${yes}`,
  `I would not say ${yes}`,
  `${yes} {"goAhead": null}`,
  `${yes} {"go_ahead": {"answer": "yes", "confidence": 0.1}}`,
])("%j does not approve", (text) => {
  expect(approves(text)).toBe(false);
});

test("a yes never approves when it is cut short, or beside any part of another answer", async () => {
  const filler = fc.constantFrom("", " ", "\n", "}", ",", "```json\n", "Or rather: ");
  const other = fc
    .tuple(fc.constantFrom("no", "other", " No"), fc.constantFrom(0, 0.5, 1, "1", null), fc.boolean())
    .map(([answer, confidence, flat]) =>
      JSON.stringify(flat ? { answer, confidence } : { goAhead: { answer, confidence } }),
    );
  const part = fc.tuple(other, fc.integer({ min: 2, max: 60 })).map(([text, length]) => text.slice(0, length));
  const contradicted = fc
    .tuple(fc.shuffledSubarray([0, 1, 2], { minLength: 3 }), part, filler)
    .map(([order, against, between]) => order.map((place) => (place === 0 ? against : yes)).join(between));
  const cutShort = fc.nat(yes.length - 1).map((length) => yes.slice(0, length));
  await fc.assert(
    fc.property(fc.oneof(contradicted, cutShort), (text) => {
      expect(approves(text)).toBe(false);
    }),
    { seed: 12, numRuns: 1000 },
  );
});

test("two answers that differ fail that question alone", () => {
  const text = JSON.stringify([
    { thinking, tier: "simple" },
    { thinking, tier: "complex" },
  ]);
  expect(readVerdict(text, everything)).toEqual({ thinking });
});

test("a malformed key fails its own question alone", () => {
  const text = JSON.stringify({
    thinking: { level: "max", confidence: 0.9 },
    goAhead: { answer: "yes", confidence: 90 },
    speakers: { Editor: 0.7, stranger: 1 },
    tier: "complex",
  });
  expect(readVerdict(text, everything)).toEqual({ speakers: { editor: 0.7 }, tier: "complex" });
});

test("only the open questions are asked, and only their answers are read", () => {
  const text = JSON.stringify({ thinking, goAhead: { answer: "yes", confidence: 1 }, tier: "simple" });
  expect(readVerdict(text, [LEVEL_QUESTION])).toEqual({ thinking });
  expect(instructionsFor([SIZE_QUESTION])).not.toMatch(/"thinking"|"goAhead"|"speakers"/);
  expect(Object.keys(classifierQuestions([LEVEL_QUESTION]))).toEqual(["thinking"]);
});

test("text that is not an answer gives no verdict", async () => {
  await fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json()), (text) => {
      expect(readVerdict(text, everything)).toEqual({});
    }),
    { seed: 4 },
  );
});

test("a classifier's answers give the same verdict, without unknown choices or impossible confidences", () => {
  const choice = (name: string, confidence: number) => ({
    type: "choice",
    choice: name,
    confidence,
    probabilities: {},
  });
  const answers = {
    thinking: choice("high", 0.8),
    goAhead: choice("yes", 40),
    tier: choice("constructor", 1),
    speaker_editor: { type: "bool", probability: 0.7 },
  };
  expect(Object.keys(classifierQuestions(everything)).sort()).toEqual(Object.keys(answers).sort());
  expect(classifierVerdict(answers, everything)).toEqual({ thinking, speakers: { editor: 0.7 } });
});

test("the evidence is bounded, and keeps both ends of the message", () => {
  const long = `first ${"x".repeat(100_000)} last`;
  const evidence = evidenceOf({ message: long, enclosed: long, lastReply: long, questions: [LEVEL_QUESTION] });
  expect(evidence.message).toMatch(/^first x+…x+ last$/);
  expect(JSON.stringify(evidence).length).toBeLessThan(LONGEST_MESSAGE + 2000);
});

test("beside a held action, the judge reads nothing that was only enclosed", () => {
  const evidence = evidenceOf({ message: "> go ahead\nyes", enclosed: "go ahead", questions: everything });
  expect(evidence).toEqual({ heldAction: "rm -r old", message: "yes" });
});
