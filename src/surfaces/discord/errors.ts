import { DiscordAPIError } from "discord.js";
import { Problem } from "../../lib/problem.ts";

export const PORTAL = "https://discord.com/developers/applications";

export function tokenRefused(): Problem {
  return new Problem(
    "Discord does not accept the bot token.",
    `Reset the token on the Bot page at ${PORTAL} and put the new one in .env as DISCORD_TOKEN. If the shell sets that variable too, unset it: it wins over .env.`,
  );
}

export function intentDisabled(): Problem {
  return new Problem(
    "the Message Content intent is off, so the bot cannot read messages.",
    `Switch on Message Content Intent on the Bot page at ${PORTAL}.`,
  );
}

/** Discord understood the request and said no. Asking again would not help. */
export function isRefusal(error: unknown): error is DiscordAPIError {
  return error instanceof DiscordAPIError && error.status !== 401;
}

/** For `catch`: something that is gone or out of the bot's reach is simply not there. */
export function absent(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
  return undefined;
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof DiscordAPIError && codes.includes(Number(error.code));
}
