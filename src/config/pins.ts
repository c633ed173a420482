// As in Pi, a model may be written with its level: `anthropic/claude-opus-5-5:high`.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Level, splitLevel } from "../lib/levels.ts";
import type { Config } from "./schema.ts";

/** Takes the level off each model setting. It goes to the `thinking` beside it, or where there is none to `pins`. */
export function withPins(config: Omit<Config, "pins">): Config {
  const pins: Record<string, Level> = {};
  const split = (written: string): ReturnType<typeof splitLevel> => {
    const parts = splitLevel(written);
    return parts.level && isOwnModel(written, config.agentDir) ? { ref: written } : parts;
  };
  const pin = (written: string): string => {
    const { ref, level } = split(written);
    if (level) pins[ref] ??= level;
    return ref;
  };
  const beside = <Setting extends { model?: string }>(setting: Setting): Setting => {
    const { ref, level } = split(setting.model ?? "");
    return level ? { ...setting, model: ref, thinking: level } : setting;
  };
  const { routing } = config;
  return {
    ...config,
    model: pin(config.model),
    fallbackModels: config.fallbackModels.map(pin),
    judge: beside(config.judge),
    delegation: beside(config.delegation),
    agents: config.agents.map(beside),
    routing: routing && {
      simple: beside(routing.simple),
      standard: routing.standard && beside(routing.standard),
      complex: beside(routing.complex),
    },
    pins,
  };
}

/** People name their own models, so an id in models.json may itself end in `:high`. */
function isOwnModel(ref: string, agentDir: string): boolean {
  const file = join(agentDir, "models.json");
  return existsSync(file) && readFileSync(file, "utf8").includes(JSON.stringify(ref.slice(ref.indexOf("/") + 1)));
}
