import type { REST } from "discord.js";
import type { Log } from "../../lib/log.ts";
import { SECOND } from "../../lib/time.ts";

/** Ordinary limits end sooner. */
const LONG_WAIT = 6 * SECOND;

/** discord.js waits out any rate limit in silence. Only the route's pattern is logged: a path can hold a token. */
export function logLongWaits(rest: REST, log: Log): void {
  const note = (method: string, route: string, ms: number): void => {
    if (ms < LONG_WAIT) return;
    const request = `${method.toUpperCase()} ${route.replace(/^(\/(?:webhooks|interactions)\/[^/]+)\/[^/]+/, "$1")}`;
    log.warn({ request }, `Discord's rate limit holds a request for ${Math.round(ms / SECOND)} s`);
  };
  rest.on("rateLimited", ({ method, route, timeToReset }) => note(method, route, timeToReset));
  rest.on("response", ({ method, route }, { status, headers }) => {
    if (status === 429) note(method, route, Number(headers.get("retry-after")) * SECOND);
  });
}
