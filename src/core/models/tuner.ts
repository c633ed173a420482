import type { Config } from "../../config/schema.ts";
import { type Effort, type Level, splitLevel } from "../../lib/levels.ts";
import { cut, nearest } from "../../lib/text/words.ts";
import type { Models } from "../../pi/models.ts";
import type { Agent } from "../team/member.ts";
import { readEffort, recallEffort, withEffort } from "./effort.ts";

export interface Changes {
  /** `default` follows the config again. */
  model?: string;
  /** `default` means `auto` here. */
  thinking?: Effort | "auto" | "default";
}

const MOST_SUGGESTED = 10;

/** Checks and applies changes to an agent's model and level, for tools and commands alike. */
export class Tuner {
  readonly #config: Config;
  readonly #models: Models;

  constructor(config: Config, models: Models) {
    this.#config = config;
    this.#models = models;
  }

  /** The models that chat may switch to. */
  async choices(): Promise<string[]> {
    return (await this.#models.list(this.#config.enabledModels)).map(({ ref }) => ref);
  }

  /** Throws for a model that cannot be used. The change itself is pure, so it can be made inside a transaction. */
  async prepare(changes: Changes): Promise<(agent: Agent) => Agent> {
    const written = changes.model?.trim();
    const isModel = written && written !== "default";
    const { ref: wanted, level } = isModel
      ? this.pick(await this.choices(), written)
      : { ref: written, level: undefined };
    const thinking = level ?? changes.thinking;
    return (before) => {
      const agent = wanted ? { ...before, model: wanted === "default" ? undefined : wanted } : before;
      if (!thinking && !wanted) return agent;
      const ref = agent.model ?? this.#config.model;
      const info = this.#models.find(ref);
      if (!info) throw new Error(`The agent's model ${ref} is not known any more. Give it another model first.`);
      if (!thinking) return recallEffort(agent, info);
      if (thinking === "provider") return withEffort(agent, info, readEffort(info, thinking));
      return withEffort(agent, info, thinking === "default" ? "auto" : thinking);
    };
  }

  /** Reads a model, perhaps with `:<level>` after it. Throws if it is not among the usable ones. */
  pick(usable: string[], written: string): { ref: string; level?: Level } {
    const { ref, level } = this.#models.find(written) ? { ref: written, level: undefined } : splitLevel(written);
    if (usable.includes(ref)) return { ref, level };
    const listed = nearest(ref, usable).slice(0, MOST_SUGGESTED).join(", ") || "none";
    const more = usable.length > MOST_SUGGESTED ? `, and ${usable.length - MOST_SUGGESTED} more` : "";
    throw new Error(`${cut(ref, 100)} ${this.#whyNot(ref)}, so nothing was changed. Usable models: ${listed}${more}.`);
  }

  #whyNot(ref: string): string {
    if (this.#models.usable(ref)) return "is outside enabledModels";
    if (this.#models.find(ref)) return "has no login";
    return this.#models.fileError ? "is not known, and models.json has an error" : "is not a known model";
  }
}
