import type { Config } from "../../config/schema.ts";
import type { Check } from "../../lib/check.ts";

/** Fails for a trigger that a sender could not reach as its config means them to. */
export function checkTriggers({ triggers, http }: Config): Check[] {
  return Object.entries(triggers).map(([key, { agent, from, secret }]) => {
    const name = `trigger ${key}`;
    if (secret && !http.port) {
      return { name, ok: false, detail: "it has a secret, but the bot listens on no port.", fix: "Set http.port." };
    }
    const ways = [from.length > 0 && `posts by ${from.join(", ")}`, secret && `POST /hooks/${key}`].filter(Boolean);
    if (ways.length > 0) return { name, ok: true, detail: `wakes ${agent} on ${ways.join(" and ")}` };
    const fix = "Give it from, or a secret whose variable is set.";
    return { name, ok: false, detail: "nothing can set it off.", fix };
  });
}
