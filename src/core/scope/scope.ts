/** Where a conversation's work happens, what pays for it and what it may do unasked. An ordinary one sets nothing. */
export interface Scope {
  /** The folder name of a workspace of its own, in place of the team's. */
  workspace?: string;
  /** That workspace is a checkout of this repository. Git keeps its versions, so deleting in it needs no card. */
  repository?: string;
  /** What its model calls are booked to in the ledger. They count against the day's budget as well. */
  account?: string;
  grants?: Grants;
  /**
   * Its work goes on with nobody watching, for as long as its account lasts. So it has no allowance and no Continue
   * button, only its cards notify, and they stay open for a week.
   */
  unattended?: boolean;
}

/** What a person has allowed for all of a conversation's work, also after it has read untrusted text. */
export interface Grants {
  /** For sandboxed commands. */
  hosts?: string[];
}
