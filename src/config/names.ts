export const CONFIG_FILE = "roundtable.config.ts";

/** In `dataDir`. */
export const SETTINGS_FILE = "settings.json";
export const SECRETS_FILE = "secrets.json";

/** The agent that always exists and lives in the entry channel. */
export const COORDINATOR = "coordinator";

/** The channel that shows what the team is doing. No agent or group may take its name. */
export const DASHBOARD = "dashboard";

/** Pi puts `_` for whatever a provider might refuse in a tool's name. People write what the server calls it. */
export function respell(pattern: string): string {
  return pattern.replace(/[^\w*]/g, "_");
}
