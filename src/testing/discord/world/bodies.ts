// The request bodies that Discord accepts, with its limits.
import { z } from "zod";
import { fail } from "./errors.ts";
import type { Command } from "./records.ts";

export function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  return result.success ? result.data : fail("invalidForm", z.prettifyError(result.error));
}

function distinct(values: unknown[]): boolean {
  return new Set(values).size === values.length;
}

const id = z.string().regex(/^\d+$/);
const shortText = z.string().min(1).max(100);

const button = z
  .looseObject({
    type: z.literal(2, "the loopback Discord has only buttons"),
    style: z.int().min(1).max(5),
    label: z.string().min(1).max(80).optional(),
    custom_id: shortText.optional(),
    disabled: z.boolean().optional(),
  })
  .refine((it) => it.label || it.emoji, "a button needs a label or an emoji")
  .refine((it) => (it.style === 5) === !it.custom_id, "every button but a link has a custom_id");

const buttonRows = z
  .array(z.object({ type: z.literal(1), components: z.array(button).min(1).max(5) }).transform((row) => row.components))
  .max(5)
  .refine((rows) => distinct(rows.flat().flatMap((it) => it.custom_id ?? [])), "custom_id must be unique");

const allowedMentions = z
  .object({
    parse: z.array(z.enum(["users", "roles", "everyone"])).default([]),
    users: z.array(id).max(100).default([]),
    roles: z.array(id).max(100).default([]),
    replied_user: z.boolean().default(false),
  })
  .refine((it) => it.parse.every((kind) => kind === "everyone" || !it[kind].length), "parse excludes a list of ids");

const webhookName = z
  .string()
  .trim()
  .min(1)
  .max(80)
  .refine((name) => !/clyde|discord/i.test(name), 'a name cannot contain "clyde" or "discord"');

export const messageBody = z.object({
  content: z.string().max(2000).nullish(),
  components: buttonRows.optional(),
  embeds: z.array(z.looseObject({})).max(10).optional(),
  attachments: z.array(z.object({ id: z.coerce.string() })).optional(),
  allowed_mentions: allowedMentions.nullish(),
  flags: z.int().optional(),
  nonce: z.union([z.string().max(25), z.int()]).optional(),
  enforce_nonce: z.boolean().optional(),
  message_reference: z.object({ message_id: id, fail_if_not_exists: z.boolean().default(true) }).optional(),
  username: webhookName.optional(),
  avatar_url: z.url({ protocol: /^https?$/ }).optional(),
});

export type MessageBody = z.infer<typeof messageBody>;

export const webhookBody = z.object({
  name: webhookName,
  avatar: z
    .string()
    .regex(/^data:image\/(png|jpe?g|gif);base64,./)
    .nullish(),
});

export const overwriteBody = z.object({ type: z.literal([0, 1]), allow: id.default("0"), deny: id.default("0") });

export const channelBody = z.object({
  name: shortText,
  type: z.literal([0, 2, 4, 11, 12, 15]).optional(),
  topic: z.string().max(1024).nullish(),
  parent_id: id.nullish(),
  permission_overwrites: z.array(overwriteBody.extend({ id })).nullish(),
  archived: z.boolean().optional(),
  locked: z.boolean().optional(),
  available_tags: z
    .array(z.object({ id: id.optional(), name: z.string().min(1).max(20) }))
    .max(20)
    .refine((tags) => distinct(tags.map(({ name }) => name)), "tag names must be unique")
    .optional(),
  applied_tags: z.array(id).max(5).optional(),
});

export type ChannelBody = z.infer<typeof channelBody>;

export const choices = z
  .array(z.object({ name: shortText, value: z.union([z.string().max(100), z.number()]) }))
  .max(25);

/** Commands, subcommands and options share one shape. Types 1 and 2 are a subcommand and a group of them. */
const command: z.ZodType<Command> = z
  .looseObject({
    type: z.int().min(1).max(11).default(1),
    name: z.string().regex(/^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$/u),
    description: shortText,
    required: z.boolean().optional(),
    autocomplete: z.boolean().optional(),
    choices: choices.optional(),
    options: z.lazy(() => commandList(25)).optional(),
  })
  .refine((it) => !(it.autocomplete && it.choices?.length), "autocomplete excludes choices")
  .refine((it) => it.type !== 2 || it.options?.every(({ type }) => type === 1), "a group holds only subcommands");

export function commandList(limit: number): z.ZodType<Command[]> {
  return z
    .array(command)
    .max(limit)
    .refine((list) => distinct(list.map(({ name }) => name)), "names must be unique")
    .refine((list) => new Set(list.map(({ type }) => type <= 2)).size <= 1, "subcommands cannot sit beside options")
    .refine((list) => list.every((it, i) => i === 0 || !it.required || list[i - 1]?.required), "required go first");
}
