import type { Config } from "../../config/schema.ts";

const DEFAULT_MODEL = "anthropic/claude-sonnet-5-5";
export const DEFAULT_MODEL_KEY = "ANTHROPIC_API_KEY";

interface Described {
  /** Its place in the config. */
  key: string;
  /** Where a config that init wrote, or a clone's, reads it from until it is written out. */
  variable: string;
  of(config: Config): string | number | undefined;
}

/** Everything that init may choose, secrets aside. */
export const SETTINGS = {
  model: { key: "model", variable: "ROUNDTABLE_MODEL", of: ({ model }) => model },
  judge: { key: "judge.model", variable: "ROUNDTABLE_JUDGE_MODEL", of: ({ judge, model }) => judge.model ?? model },
  judgeTimeout: { key: "judge.timeoutMs", variable: "ROUNDTABLE_JUDGE_TIMEOUT_MS", of: ({ judge }) => judge.timeoutMs },
  modelCalls: { key: "limits.modelCalls", variable: "ROUNDTABLE_MODEL_CALLS", of: ({ limits }) => limits.modelCalls },
  timeZone: { key: "timeZone", variable: "ROUNDTABLE_TIME_ZONE", of: ({ timeZone }) => timeZone },
  guild: { key: "discord.guild", variable: "DISCORD_GUILD", of: ({ discord }) => discord.guild },
  apiUrl: { key: "discord.apiUrl", variable: "DISCORD_API_URL", of: ({ discord }) => discord.apiUrl },
} satisfies Record<string, Described>;

export type Setting = keyof typeof SETTINGS;
export type Choices = Partial<Record<Setting, string | number>>;

/** A config with the choices written out. Whatever was not chosen is read from .env, so a later init can supply it. */
export function configText(choices: Choices): string {
  const chosen = (setting: Setting): string | undefined => JSON.stringify(choices[setting]);
  const text = (setting: Setting): string => chosen(setting) ?? `env("${SETTINGS[setting].variable}")`;
  const number = (setting: Setting): string => chosen(setting) ?? `number("${SETTINGS[setting].variable}")`;
  return `import { env, type RoundtableConfig } from "roundtable";

const number = (name: string): number | undefined => (env(name) ? Number(env(name)) : undefined);

// env() reads .env, and a variable that is not set leaves the default. docs/configuration.md describes every key.
export default {
  model: ${chosen("model") ?? `${text("model")} || "${DEFAULT_MODEL}"`},
  judge: { model: ${text("judge")}, timeoutMs: ${number("judgeTimeout")} },
  limits: { modelCalls: ${number("modelCalls")} },
  timeZone: ${text("timeZone")},
  discord: { token: env("DISCORD_TOKEN"), guild: ${text("guild")}, apiUrl: ${text("apiUrl")} },
  database: { url: env("DATABASE_URL") },
  http: { port: number("HTTP_PORT"), host: env("HTTP_HOST") },
} satisfies RoundtableConfig;
`;
}
