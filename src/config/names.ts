/** The agent that always exists and lives in the entry channel. */
export const COORDINATOR = "coordinator";

/** The channel that shows what the team is doing. No agent or group may take its name. */
export const DASHBOARD = "dashboard";
