/** Kept apart from the errors' codes: a tool's own connection can be reset too, and that is the tool's failure. */
const passing = new WeakMap<object, "conflict" | "outage">();

/** A `conflict` rolled the transaction back. After an `outage`, a commit may or may not have taken effect. */
export function markPassing<Fault>(error: Fault, kind: "conflict" | "outage"): Fault {
  if (typeof error === "object" && error !== null) passing.set(error, kind);
  return error;
}

/** Whether the database failed for a reason that will pass, so that the same work can be tried again. */
export function isPassing(error: unknown): boolean {
  return passing.has(error as object);
}

/** Whether the database has answered with an error that will not pass. */
export function isLasting(error: unknown): boolean {
  const isDatabases = error instanceof Error && ("errcode" in error || "severity" in error);
  return isDatabases && !isPassing(error);
}

export function isConflict(error: unknown): boolean {
  return passing.get(error as object) === "conflict";
}
