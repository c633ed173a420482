// What goes into git's arguments is checked here, so that it stays text.
import { Problem } from "../problem.ts";
import { isBranchName } from "./address.ts";

export interface Signed {
  message: string;
  /** A name. Its address is made from it. */
  author: string;
}

export function branchRef(branch: string, under = "refs/heads"): string {
  if (isBranchName(branch)) return `${under}/${branch}`;
  throw new Problem(`${JSON.stringify(branch)} cannot be a branch's name.`, "Choose one like fix/login-form.");
}

export function commitId(commit: string): string {
  if (/^[0-9a-f]{40}$/.test(commit)) return commit;
  throw new TypeError(`${JSON.stringify(commit)} is not a commit's whole id.`);
}

export function identityOf(author: string): Record<string, string> {
  const name = author.replace(/[\p{C}<>]/gu, "").trim() || "roundtable";
  const email = `${name.replace(/[^\w.-]+/g, "-")}@roundtable.invalid`;
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** Git takes no NUL in a message. */
export function messageOf({ message }: Signed): string {
  return `${message.replaceAll("\0", "").trim() || "Save the work"}\n`;
}
