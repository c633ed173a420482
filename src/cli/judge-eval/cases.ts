import { z } from "zod";
import { Problem } from "../../lib/problem.ts";

const kind = z.string().optional();

const FORMATS = {
  goAhead: z.object({ action: z.string(), reply: z.string(), expected: z.boolean(), kind }),
  speakers: z.object({
    message: z.string(),
    members: z.array(z.object({ name: z.string(), role: z.string() })).min(1),
    expected: z.array(z.string()),
    kind,
    source: kind,
  }),
  effort: z.object({ message: z.string(), expected: z.array(z.enum(["low", "medium", "high", "xhigh"])).min(1) }),
};

export type LabelledCase = {
  [Format in keyof typeof FORMATS]: { format: Format } & z.output<(typeof FORMATS)[Format]>;
}[keyof typeof FORMATS];

const FIX =
  "Each line is {action, reply, expected}, {message, expected} or {message, members, expected}; see docs/judge.md.";

/** One case a line. Blank lines are passed over, and any other that is no case stops the run. */
export function readCases(text: string): LabelledCase[] {
  if (text.includes("\0")) throw new Problem("the file is not UTF-8 text.", "Save it again as UTF-8.");
  const cases = text.split(/\r\n|\r|\n/).flatMap((line, index) => (line.trim() ? [readCase(line, index + 1)] : []));
  if (cases.length === 0) throw new Problem("the file holds no cases.", FIX);
  return cases;
}

function readCase(line: string, number: number): LabelledCase {
  let row: object;
  try {
    row = Object(JSON.parse(line.trim()));
  } catch (cause) {
    throw new Problem(`line ${number} is not JSON.`, FIX, { cause });
  }
  const format = "reply" in row || "action" in row ? "goAhead" : "members" in row ? "speakers" : "effort";
  const { data, error } = FORMATS[format].safeParse(row);
  if (data) return { format, ...data } as LabelledCase;
  throw new Problem(
    `line ${number}: ${error.issues[0]?.path.join(".") || "the case"}: ${error.issues[0]?.message}.`,
    FIX,
  );
}
