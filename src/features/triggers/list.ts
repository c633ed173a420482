import type { Config, Trigger } from "../../config/schema.ts";
import type { Check } from "../../lib/check.ts";

/** A trigger as it may be shown: without its secret. */
export interface ListedTrigger extends Omit<Trigger, "secret"> {
  name: string;
  /** Where on `http.port` it takes requests, if it does. */
  path?: string;
}

export function listTriggers({ triggers, http }: Config): ListedTrigger[] {
  return Object.entries(triggers).map(([name, { secret, ...trigger }]) => ({
    ...trigger,
    name,
    path: secret && http.port ? `/hooks/${name}` : undefined,
  }));
}

/** Fails for a trigger that a sender could not reach as its config means them to. */
export function checkTriggers(config: Config): Check[] {
  return listTriggers(config).map(({ name: key, agent, from, path }) => {
    const name = `trigger ${key}`;
    if (config.triggers[key]?.secret && !path) {
      return { name, ok: false, detail: "it has a secret, but the bot listens on no port.", fix: "Set http.port." };
    }
    const ways = [from.length > 0 && `posts by ${from.join(", ")}`, path && `POST ${path}`].filter(Boolean);
    if (ways.length > 0) return { name, ok: true, detail: `wakes ${agent} on ${ways.join(" and ")}` };
    const fix = "Give it from, or a secret whose variable is set.";
    return { name, ok: false, detail: "nothing can set it off.", fix };
  });
}
