import { ZodError } from "zod";
import type { Evaluation, LabelledCase } from "../../core/judge/question.ts";
import { Problem } from "../../lib/problem.ts";

/** One case a line. Blank lines are passed over, and any other that is no case stops the run. */
export function readCases(text: string, formats: Evaluation[]): LabelledCase[] {
  if (text.includes("\0")) throw new Problem("the file is not UTF-8 text.", "Save it again as UTF-8.");
  const fix = `Each line is ${formats.map(({ form }) => form).join(" or ")}; see docs/judge.md.`;
  const cases = text.split(/\r\n|\r|\n/).flatMap((line, index) => {
    try {
      return line.trim() ? [readCase(Object(JSON.parse(line.trim())), formats)] : [];
    } catch (cause) {
      const [issue] = cause instanceof ZodError ? cause.issues : [];
      const fault = issue
        ? `: ${issue.path.join(".") || "the case"}: ${issue.message}`
        : ` is not ${cause instanceof SyntaxError ? "JSON" : "a case"}`;
      throw new Problem(`line ${index + 1}${fault}.`, fix, { cause });
    }
  });
  if (cases.length === 0) throw new Problem("the file holds no cases.", fix);
  return cases;
}

function readCase(line: object, formats: Evaluation[]): LabelledCase {
  const format =
    formats.find(({ marks }) => marks.some((key) => key in line)) ?? formats.find(({ marks }) => marks.length === 0);
  if (!format) throw new Error("No format fits.");
  return format.read(line);
}
