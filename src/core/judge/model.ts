import type { Config } from "../../config/schema.ts";
import type { Level } from "../../lib/levels.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

export interface JudgeModel {
  model: string;
  thinking?: Level;
}

/** A judge's model that was chosen in chat, which outranks the config. */
export function chosenJudge(store: Store): Setting<JudgeModel | null> {
  return new Setting(store, "judge");
}

/** Before the first start there is no store. */
export async function judgeInForce(config: Config, store: Store | undefined): Promise<JudgeModel> {
  const chosen = store && (await chosenJudge(store).get());
  return chosen ?? { model: config.judge.model ?? config.model, thinking: config.judge.thinking };
}
