import { inspect } from "node:util";
import { z } from "zod";
import { LEVELS } from "../lib/levels.ts";
import { unlessThrown } from "../lib/problem.ts";

// In every message here, the first line is the cause and the second is the fix.

function shown(value: unknown): string {
  return JSON.stringify(typeof value === "object" ? inspect(value, { depth: 0 }) : String(value));
}

const modelError = (issue: { input?: unknown }): string =>
  issue.input === undefined
    ? 'no model is set.\nAdd one, such as model: "anthropic/claude-sonnet-5-5".'
    : `expected <provider>/<id>, got ${shown(issue.input)}.\nWrite it like anthropic/claude-sonnet-5-5.`;

export const modelRef = z.string({ error: modelError }).regex(/^[^\s/]+\/[^\s/]\S*$/, { error: modelError });

export const level = z.enum(LEVELS);

export const teamName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, "not a channel name.\nUse up to 32 lower-case letters, digits, - and _.");

/** Also the name of its folder. */
export const collectionName = z
  .string()
  .trim()
  .max(80)
  .refine(
    (name) => /^[^./\\\p{C}][^/\\\p{C}]*$/u.test(name),
    "not a collection's name.\nUse one that a folder could have, such as handbook.",
  );

/** `env()` gives "" for a variable that is not set. */
export function optional<Field extends z.ZodType<unknown, string>>(
  field: Field,
): z.ZodOptional<z.ZodPipe<z.ZodTransform<string | undefined, string>, z.ZodOptional<Field>>> {
  const unlessBlank = z.transform((value: string): string | undefined => (value === "" ? undefined : value));
  return z
    .pipe(unlessBlank, field.optional() as z.ZodOptional<Field> & z.ZodType<unknown, string | undefined>)
    .optional();
}

const idText = z.string({
  error: (issue) =>
    typeof issue.input === "number"
      ? "a Discord id written as a number has lost digits.\nCopy the id again and put it in quotes."
      : undefined,
});

const snowflake = z
  .string()
  .regex(
    /^\d{15,20}$/,
    "not a Discord id, which is a number of 17 to 20 digits.\nTurn on Developer Mode in Discord, then right-click and choose Copy ID.",
  );

/** People paste mentions such as `<@123>` where an id belongs. */
export const discordId = idText.transform((text) => text.trim().replace(/^<[@#][!&]?(\d+)>$/, "$1")).pipe(snowflake);

/** An id, or a link to a channel or message, which holds the server's id and then the channel's. */
export function idOrLink(part: "guild" | "channel"): z.ZodType<string, string> {
  const link = /^<?https:\/\/(?:\w+\.)?discord(?:app)?\.com\/channels\/(?<guild>\d+)(?:\/(?<channel>\d+))?/;
  return idText.transform((text) => link.exec(text.trim())?.groups?.[part] ?? text).pipe(discordId);
}

export const botToken = z
  .string()
  .transform((text) => text.trim().replace(/^Bot\s+/i, ""))
  .pipe(
    z
      .string()
      .regex(
        /^[\w.-]+$/,
        "the token holds a space, a quote or another character that no token has.\nCopy it again from the Bot page of the Discord developer portal, with nothing around it.",
      ),
  );

export const webUrl = z.url({ protocol: /^https?$/, error: "not a web address.\nStart it with http:// or https://." });

export const timeZone = z
  .string()
  .refine((name) => unlessThrown(() => new Intl.DateTimeFormat("en-US", { timeZone: name })) !== undefined, {
    error: (issue) => `${shown(issue.input)} is not a time zone.\nWrite it like Europe/Lisbon.`,
  });

/** Intl may name none, or one that it refuses itself, as it does when TZ is set but empty. */
export function machineTimeZone(): string {
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return name && name !== "Etc/Unknown" ? name : "UTC";
}
