import { styleText } from "node:util";
import { explain, Problem } from "./problem.ts";

export interface Check {
  name: string;
  ok: boolean;
  /** The bot works, but not as well as it could. */
  warns?: boolean;
  detail: string;
  fix?: string;
}

/** A check passes with what `test` returns, and fails with what it throws. */
export async function check(name: string, test: () => string | Promise<string>): Promise<Check> {
  try {
    return { name, ok: true, detail: await test() };
  } catch (error) {
    return failure(name, error);
  }
}

/** A check whose finding later checks need. It gives undefined when it fails. */
export async function* checked<Found>(
  name: string,
  find: () => Promise<Found>,
  describe: (found: Found) => string,
): AsyncGenerator<Check, Found | undefined> {
  try {
    const found = await find();
    yield { name, ok: true, detail: describe(found) };
    return found;
  } catch (error) {
    yield failure(name, error);
    return undefined;
  }
}

export function failure(name: string, error: unknown): Check {
  if (error instanceof ChecksFailed && error.checks[0]) return error.checks[0];
  if (!(error instanceof Problem)) return { name, ok: false, detail: explain(error) };
  // A problem with a config key or the database names its own subject.
  const [, subject = name, detail = error.message] = /^(config[^:]*|database): (.*)$/s.exec(error.message) ?? [];
  return { name: subject, ok: false, detail, fix: error.fix };
}

/** An error may hold several problems, as the config's does. */
export function failures(name: string, error: unknown): Check[] {
  if (error instanceof ChecksFailed) return error.checks;
  return (error instanceof AggregateError ? error.errors : [error]).map((each) => failure(name, each));
}

export function formatCheck({ name, ok, warns, detail, fix }: Check): string {
  const mark = warns ? styleText("yellow", "!") : ok ? styleText("green", "✓") : styleText("red", "✗");
  return `${mark} ${name}: ${detail}${fix ? `\n    ${fix}` : ""}`;
}

/** Thrown by a command that cannot go on. The command line prints the checks as doctor does. */
export class ChecksFailed extends Error {
  readonly checks: Check[];

  constructor(checks: Check[]) {
    super("Some checks failed.");
    this.checks = checks;
  }
}
