import { env, type RoundtableConfig } from "roundtable";

const number = (name: string): number | undefined => (env(name) ? Number(env(name)) : undefined);

// env() reads .env, and a variable that is not set leaves the default. docs/configuration.md describes every key.
export default {
  model: env("ROUNDTABLE_MODEL") || "anthropic/claude-sonnet-5-5",
  judge: { model: env("ROUNDTABLE_JUDGE_MODEL"), timeoutMs: number("ROUNDTABLE_JUDGE_TIMEOUT_MS") },
  limits: { modelCalls: number("ROUNDTABLE_MODEL_CALLS") },
  timeZone: env("ROUNDTABLE_TIME_ZONE"),
  discord: { token: env("DISCORD_TOKEN"), guild: env("DISCORD_GUILD"), apiUrl: env("DISCORD_API_URL") },
  database: { url: env("DATABASE_URL") },
  http: { port: number("HTTP_PORT"), host: env("HTTP_HOST") },
} satisfies RoundtableConfig;
