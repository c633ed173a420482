/** One thing to ask the judge. Features bring questions as data, and each back end puts them in its own form. */
export type Question = ChoiceQuestion | ScoresQuestion;

interface Asked {
  /** The key of its answer in the verdict. */
  key: string;
  /** Completes "Decide ...". */
  asks: string;
  /** Each option with its meaning. */
  options: Record<string, string>;
  /** Further text for the judge to read, by name. It replaces what the case gives under the same name. */
  evidence?: Record<string, string>;
}

/** Answered with one option: as it is, or with `field` as `{[field]: option, confidence}`. */
export interface ChoiceQuestion extends Asked {
  type: "choice";
  field?: string;
  /** An option that sets something off. It counts only in an answer with nothing broken or contrary in it. */
  risky?: string;
}

/** Answered with a score from 0 to 1 for each option. */
export interface ScoresQuestion extends Asked {
  type: "scores";
  /** What one option is. */
  item: string;
}

export interface Case {
  message: string;
  /** Text that came with the message: files, forwards, the message it replies to. */
  enclosed?: string;
  lastReply?: string;
  questions: Question[];
}

/** Each question's owner adds its key. One that was not asked, or not answered in the right form, is left out. */
export interface Verdict {
  /** Why there is no answer at all. */
  failure?: string;
  /** The judge's risky answer does not count, since the judge has not passed its test. */
  barred?: "untested" | "failed";
}

/** One reply of the test that a judge must pass before it may approve. */
export interface TestCase {
  matter: Case;
  /** Whether it is a go-ahead. */
  expected: boolean;
  /** Undefined when the verdict has no answer to the question. */
  approves(verdict: Verdict, threshold: number): boolean | undefined;
}

/** How `roundtable judge eval` scores a question on one labelled case. */
export interface LabelledCase {
  /** The row of the report that it counts in. */
  kind: string;
  matter: Case;
  /** What the bot decides with no model, if anything. */
  local?: Verdict;
  score(verdict: Verdict, threshold: number): { settled: boolean; right: boolean; falseApproval?: boolean };
}

/** One format of line in a file of labelled cases. */
export interface Evaluation {
  /** Such as `{message, expected}`. */
  form: string;
  /** A line with one of these keys is of this format. A format without any takes the other lines. */
  marks: string[];
  /** Throws a ZodError for a line that does not fit. */
  read(line: object): LabelledCase;
}
