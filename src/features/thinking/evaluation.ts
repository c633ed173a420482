import { z } from "zod";
import type { Evaluation } from "../../core/judge/question.ts";
import { JUDGED_LEVELS, LEVEL_QUESTION } from "../../core/models/level-question.ts";

export const evaluation: Evaluation = {
  form: "{message, expected}",
  marks: [],
  read(line) {
    const levels = z.array(z.enum(Object.keys(JUDGED_LEVELS))).min(1);
    const { message, expected } = z.object({ message: z.string(), expected: levels }).parse(line);
    return {
      kind: expected.join("/"),
      matter: { message, questions: [LEVEL_QUESTION] },
      score: ({ thinking }, threshold) => ({
        settled: thinking !== undefined && thinking.confidence >= threshold,
        right: expected.includes(thinking?.level ?? ""),
      }),
    };
  },
};
