import { brief } from "../../lib/text/words.ts";
import type { ClassifierAnswer, ClassifierQuestion } from "../../pi/calls.ts";
import { LONGEST_MEANING } from "./evidence.ts";
import type { ChoiceQuestion, Question, ScoresQuestion, Verdict } from "./question.ts";

type Answers = Record<string, ClassifierAnswer>;

/** A classifier has no scores, so each option is a yes-or-no question of its own. */
export function classifierQuestions(questions: Question[]): Record<string, ClassifierQuestion> {
  const asked = questions.flatMap((question): [string, ClassifierQuestion][] => {
    const { key, asks, options } = question;
    if (question.type === "choice")
      return [[key, { type: "choice", instructions: `Decide ${asks}`, criteria: options }]];
    return Object.entries(options).map(([name, meaning]) => [
      `${question.item}_${name}`,
      {
        type: "bool",
        instructions: `Decide ${asks} The ${question.item} is ${name}: ${brief(meaning, LONGEST_MEANING)}`,
        criteria: { true: `it is for this ${question.item}`, false: `it is for another ${question.item}, or for none` },
      },
    ]);
  });
  return Object.fromEntries(asked);
}

export function classifierVerdict(answers: Answers, questions: Question[]): Verdict {
  const read = questions.map((each) => [
    each.key,
    each.type === "choice" ? chosen(answers, each) : scores(answers, each),
  ]);
  return Object.fromEntries(read.filter(([, answer]) => answer !== undefined));
}

function chosen(answers: Answers, { key, options, field }: ChoiceQuestion): unknown {
  const answer = answers[key];
  if (answer?.type !== "choice" || !Object.hasOwn(options, answer.choice) || !isProbability(answer.confidence))
    return undefined;
  return field ? { [field]: answer.choice, confidence: answer.confidence } : answer.choice;
}

function scores(answers: Answers, { item, options }: ScoresQuestion): unknown {
  const given = Object.keys(options).flatMap((name) => {
    const answer = answers[`${item}_${name}`];
    return answer?.type === "bool" && isProbability(answer.probability) ? [[name, answer.probability]] : [];
  });
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

/** A service that counts in per cent would otherwise pass every threshold. */
function isProbability(value: number): boolean {
  return value >= 0 && value <= 1;
}
