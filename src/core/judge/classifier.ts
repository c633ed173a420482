import { brief } from "../../lib/text/words.ts";
import type { ClassifierAnswer, ClassifierQuestion } from "../../pi/calls.ts";
import { GO_AHEADS, JUDGED_LEVELS, type Questions, TASK_TIERS, TIER_CRITERIA, type Verdict } from "./questions.ts";

const speakerKey = (name: string): string => `speaker_${name}`;

export function classifierQuestions(questions: Questions): Record<string, ClassifierQuestion> {
  const asked: Record<string, ClassifierQuestion> = {};
  const choice = (instructions: string, criteria: Record<string, string>): ClassifierQuestion => ({
    type: "choice",
    instructions,
    criteria,
  });
  if (questions.thinking) asked.thinking = choice("How hard must an agent think to handle the message?", JUDGED_LEVELS);
  if (questions.goAhead) asked.goAhead = choice("Does the message approve heldAction?", GO_AHEADS);
  if (questions.tier) asked.tier = choice(`How large is the message's task, by its ${TIER_CRITERIA}?`, TASK_TIERS);
  for (const { name, role } of questions.speakers ?? []) {
    asked[speakerKey(name)] = {
      type: "bool",
      instructions: `Does the message call for ${name}, whose role is: ${brief(role, 300)}`,
      criteria: { true: "the message falls within this role", false: "the message is for another role, or for none" },
    };
  }
  return asked;
}

export function classifierVerdict(answers: Record<string, ClassifierAnswer>, questions: Questions): Verdict {
  const verdict: Verdict = {};
  const thinking = questions.thinking && chosen(answers.thinking, JUDGED_LEVELS);
  const goAhead = questions.goAhead && chosen(answers.goAhead, GO_AHEADS);
  const tier = questions.tier && chosen(answers.tier, TASK_TIERS);
  const scores = (questions.speakers ?? []).flatMap(({ name }) => {
    const answer = answers[speakerKey(name)];
    return answer?.type === "bool" && isProbability(answer.probability) ? [[name, answer.probability]] : [];
  });
  if (thinking) verdict.thinking = { level: thinking.choice, confidence: thinking.confidence };
  if (goAhead) verdict.goAhead = { answer: goAhead.choice, confidence: goAhead.confidence };
  if (tier) verdict.tier = tier.choice;
  if (scores.length > 0) verdict.speakers = Object.fromEntries(scores);
  return verdict;
}

function chosen<Name extends string>(
  answer: ClassifierAnswer | undefined,
  options: Record<Name, string>,
): { choice: Name; confidence: number } | undefined {
  if (answer?.type !== "choice" || !Object.hasOwn(options, answer.choice)) return undefined;
  return isProbability(answer.confidence)
    ? { choice: answer.choice as Name, confidence: answer.confidence }
    : undefined;
}

/** A service that counts in per cent would otherwise pass every threshold. */
function isProbability(value: number): boolean {
  return value >= 0 && value <= 1;
}
