/** Something that a person can put right. Its message names the cause, and neither part holds a secret. */
export class Problem extends Error {
  readonly fix: string;

  constructor(cause: string, fix: string, options?: ErrorOptions) {
    super(cause, options);
    this.fix = fix;
  }
}

/** One line for a person or a model: the cause, then the fix where there is one. */
export function explain(error: unknown): string {
  if (error instanceof Problem) return `${error.message} ${error.fix}`;
  return error instanceof Error ? error.message : String(error);
}

/** Undefined if `work` throws. For a failure whose cause makes no difference. */
export function unlessThrown<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const THROWN_BY_CODE = [TypeError, RangeError, ReferenceError, SyntaxError, URIError];

/** A programming error, which no wait will mend. `fetch` reports the network's failures as TypeErrors with a cause. */
export function isBug(error: unknown): boolean {
  return THROWN_BY_CODE.some((kind) => error instanceof kind && (!error.cause || isBug(error.cause)));
}
