import { Problem } from "../../lib/problem.ts";

/** Names the form for a secret, and the card that offers it. */
export const SECRET = "secret";

const THE_BOTS_OWN = ["DISCORD_TOKEN", "DATABASE_URL"];

/** Short enough for a button's id. */
export function isSecretName(name: string): boolean {
  return /^(?!__)[A-Za-z_]\w{0,47}$/.test(name) && !THE_BOTS_OWN.includes(name);
}

/** It does not repeat a bad name, which may be the secret itself. */
export function requireSecretName(name: string): void {
  if (THE_BOTS_OWN.includes(name))
    throw new Problem(
      `${name} is the bot's own, so chat can neither change it nor use it in a setting.`,
      "It belongs in .env.",
    );
  if (!isSecretName(name))
    throw new Problem(
      "That is not a secret's name.",
      "Give only a name of up to 48 letters, digits and _, such as GITHUB_TOKEN. Its value is asked for next.",
    );
}
