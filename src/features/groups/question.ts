import { z } from "zod";
import type { Evaluation, Question } from "../../core/judge/question.ts";
import { pickSpeakers } from "./speakers.ts";

declare module "../../core/judge/question.ts" {
  interface Verdict {
    speakers?: Record<string, number>;
  }
}

export function speakersQuestion(members: { name: string; role: string }[]): Question {
  return {
    type: "scores",
    key: "speakers",
    item: "speaker",
    asks: "how much the message calls for that speaker's role.",
    options: Object.fromEntries(members.map(({ name, role }) => [name, role])),
  };
}

export const evaluation: Evaluation = {
  form: "{message, members, expected}",
  marks: ["members"],
  read(line) {
    const format = z.object({
      message: z.string(),
      members: z.array(z.object({ name: z.string(), role: z.string() })).min(1),
      expected: z.array(z.string()),
      kind: z.string().optional(),
      source: z.string().optional(),
    });
    const { message, members, expected, kind, source } = format.parse(line);
    return {
      kind: kind ?? source ?? "speakers",
      matter: { message, questions: [speakersQuestion(members)] },
      score({ speakers }) {
        const group = { members: members.map(({ name }) => name), host: "" };
        const picked = pickSpeakers(group, [], speakers).speakers.filter(Boolean);
        return { settled: speakers !== undefined, right: picked.toSorted().join() === expected.toSorted().join() };
      },
    };
  },
};
