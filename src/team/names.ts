/** The agent that always exists and lives in the entry channel. */
export const COORDINATOR = "coordinator";
