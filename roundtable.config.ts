import { env, type RoundtableConfig } from "roundtable";

// `roundtable init` puts your choices in .env. Every key is described in docs/configuration.md.
export default {
  model: env("ROUNDTABLE_MODEL") || "anthropic/claude-sonnet-5-5",
  judge: { model: env("ROUNDTABLE_JUDGE_MODEL") },
  discord: { token: env("DISCORD_TOKEN") },
} satisfies RoundtableConfig;
