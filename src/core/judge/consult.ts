import type { Level } from "../../lib/levels.ts";
import { Problem } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import type { ModelCalls, OneCall } from "../../pi/calls.ts";
import type { Models } from "../../pi/models.ts";
import { instructionsFor, readVerdict, shapeOf } from "./chat.ts";
import { classifierQuestions, classifierVerdict } from "./classifier.ts";
import { evidenceOf } from "./evidence.ts";
import type { Case, Verdict } from "./question.ts";

export interface JudgeParts {
  models: Models;
  calls: ModelCalls;
  secrets: Secrets;
}

export class Unreadable extends Error {
  constructor() {
    super("its answer was not in the format that was asked for");
  }
}

export function judgeUnavailable(model: string): Problem {
  return new Problem(
    `the judge's model ${model} is not available; log in to its provider or change judge.model.`,
    "Run roundtable models to see the models that have a login.",
  );
}

/** One request to a chat or classifier model. Throws when it answers none of the questions. */
export async function consult(parts: JudgeParts, call: OneCall & { thinking?: Level }, matter: Case): Promise<Verdict> {
  const { models, calls, secrets } = parts;
  if (!models.canJudge(call.model)) throw judgeUnavailable(call.model);
  // Masked before it is cut to length, which could leave half a secret.
  const masked: Case = JSON.parse(JSON.stringify(matter), (_, value: unknown) =>
    typeof value === "string" ? secrets.redact(value) : value,
  );
  const { questions } = masked;
  const state = evidenceOf(masked);
  const chat = models.isClassifier(call.model) ? undefined : models.find(call.model);
  let verdict: Verdict;
  if (chat) {
    const level = chat.fit(call.thinking ?? "off");
    const [system, user] = [instructionsFor(questions), JSON.stringify(state)];
    // A shape is built once for a question that recurs, so it is taken from the question itself and not from the copy.
    const answer = await calls.complete(call, { system, user, level, shape: shapeOf(matter.questions) });
    verdict = readVerdict(answer, matter.questions);
  } else {
    const answers = await calls.classify(call, { state, questions: classifierQuestions(questions) });
    verdict = classifierVerdict(answers, questions);
  }
  if (Object.keys(verdict).length === 0) throw new Unreadable();
  return verdict;
}
