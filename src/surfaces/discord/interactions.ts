import {
  type AutocompleteInteraction,
  type BaseMessageOptions,
  type ButtonInteraction,
  type ChatInputCommandInteraction,
  type CommandInteractionOption,
  ComponentType,
  type Interaction,
  MessageFlags,
  type ModalSubmitInteraction,
  TextInputStyle,
} from "discord.js";
import type { CommandReply, Commands, OpenForm } from "../../core/commands.ts";
import type { Page } from "../../core/outbox/outbox.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { isBug } from "../../lib/problem.ts";
import { cut, small } from "../../lib/text/words.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import { isRefusal } from "./errors.ts";
import { rowsOf } from "./payload.ts";
import type { Receiver } from "./receiver.ts";
import { type RetryParts, withRetries } from "./retry.ts";
import type { DiscordSurface } from "./surface.ts";

interface Parts extends RetryParts {
  commands: Commands;
  surface: DiscordSurface;
  receiver: Receiver;
}

type Asking = ChatInputCommandInteraction | ModalSubmitInteraction;

const FIELD = "value";
const NO_ACCESS: Page = { text: "You have no access to this bot. Its owner can add you under access in the settings." };
const OUT_OF_REACH: Page = { text: "Nothing was done: the bot cannot reach Discord or its database. Try again." };
const FAULTY: Page = { text: "Nothing was done, because of a fault in the bot. Its log has the details." };
const NOT_SHOWN = "The command is over, but its answer could not be shown. The bot's log has the cause.";
const MOST_SUGGESTIONS = 25;
const MOST_PAGES = 5;
const flags = MessageFlags.Ephemeral;
/** A preview would have Discord fetch a link that a model wrote. */
const FOLLOW_UP = MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds;
/** The person is watching. */
const PATIENCE = 5 * SECOND;
/** By then a command may no longer be wanted. */
const TOO_LATE = 15 * SECOND;
/** Discord's limits. */
const LONGEST_LABEL = 45;
const TIME_TO_ACKNOWLEDGE = 3 * SECOND;
const TIME_TO_ANSWER = 15 * MINUTE;

/** Discord wants a first response within three seconds, so each is acknowledged before anything else. */
export async function handleInteraction(interaction: Interaction, parts: Parts): Promise<void> {
  if (interaction.isAutocomplete()) return complete(interaction, parts);
  const { commands } = parts;
  if (interaction.isModalSubmit()) {
    const text = interaction.fields.getTextInputValue(FIELD);
    return reply(interaction, parts, (invocation) => commands.submit(interaction.customId, text, invocation));
  }
  if (interaction.isChatInputCommand()) {
    const command = nameOf(interaction);
    const values = Object.fromEntries(
      leavesOf(interaction.options.data).map(({ name, value }) => [name, String(value)]),
    );
    if (await showsForm(interaction, commands.formFor({ command, values }), parts)) return;
    return reply(interaction, parts, (invocation) => commands.run(command, values, invocation));
  }
  if (!interaction.isButton()) return;
  if (!(await showsForm(interaction, commands.formFor({ button: interaction.customId }), parts)))
    await press(interaction, parts);
}

/** A form can only be the first response. Anyone but the owner goes the usual way, and is refused there. */
async function showsForm(
  interaction: ButtonInteraction | ChatInputCommandInteraction,
  form: OpenForm | undefined,
  { surface }: Parts,
): Promise<boolean> {
  if (!form || interaction.user.id !== (await surface.owner())?.id) return false;
  const field = {
    type: ComponentType.TextInput,
    customId: FIELD,
    label: cut(form.label, LONGEST_LABEL),
    style: TextInputStyle.Short,
  } as const;
  const components = [{ type: ComponentType.ActionRow, components: [field] } as const];
  await interaction.showModal({ customId: form.id, title: cut(form.title, LONGEST_LABEL), components });
  return true;
}

async function complete(interaction: AutocompleteInteraction, parts: Parts): Promise<void> {
  const invocation = await invocationOf(interaction, parts);
  const { name, value } = interaction.options.getFocused(true);
  const found = invocation ? await parts.commands.suggest(nameOf(interaction), name, value, invocation) : [];
  const fitting = found.filter((suggestion) => suggestion.length <= 100).slice(0, MOST_SUGGESTIONS);
  await interaction.respond(fitting.map((suggestion) => ({ name: suggestion, value: suggestion })));
}

async function reply(
  interaction: Asking,
  parts: Parts,
  act: (invocation: Invocation) => Promise<CommandReply>,
): Promise<void> {
  // discord.js lets only the webhook reply once an acknowledgement has seemed to fail.
  const { webhook } = interaction;
  const fillIn = (message: BaseMessageOptions): Promise<unknown> =>
    insist(parts, () => webhook.editMessage("@original", { ...message, flags: MessageFlags.SuppressEmbeds }));
  if (!(await acknowledge(interaction, parts))) return void (await fillIn({ content: OUT_OF_REACH.text }));
  const answer = await answerTo(interaction, parts, act);
  const showFirst = async (): Promise<BaseMessageOptions[]> => {
    const [first = { content: "Done." }, ...rest] = await messagesOf(answer, parts);
    await fillIn(first);
    return rest;
  };
  const rest = await showFirst().catch(async (error: unknown) => {
    await webhook.editMessage("@original", NOT_SHOWN).catch(() => {});
    throw error;
  });
  await followUp(interaction, rest, parts);
  // Drawing takes a second or two, which the text does not wait for.
  const picture = await answer
    .picture?.()
    .catch((error: unknown) => parts.log.warn({ err: error }, "no picture was drawn"));
  if (picture)
    await followUp(interaction, [{ files: [{ name: "chart.png", attachment: Buffer.from(picture) }] }], parts);
}

/**
 * Whether the command may run. Without an acknowledgement Discord tells the person that it failed, so it runs only if
 * one is known to have arrived, and while the person still expects it.
 */
async function acknowledge(interaction: Asking, parts: Parts): Promise<boolean> {
  try {
    await interaction.deferReply({ flags });
    return true;
  } catch (error) {
    if (isRefusal(error)) throw error;
  }
  // A request that hangs takes time too, which the pauses alone do not count.
  const late = AbortSignal.timeout(TOO_LATE);
  const look = (): Promise<unknown> =>
    withRetries(parts, () => interaction.webhook.fetchMessage("@original"), TOO_LATE, late);
  try {
    await look().catch(async (error: unknown) => {
      if (!isRefusal(error)) throw error;
      // It may still be on its way.
      await sleep(parts.timers, TIME_TO_ACKNOWLEDGE);
      await look();
    });
    return true;
  } catch (error) {
    if (isRefusal(error)) throw error;
    parts.log.warn({ err: error }, "a command was not run");
    return false;
  }
}

async function press(interaction: ButtonInteraction, parts: Parts): Promise<void> {
  // The press counts, and is answered, even when the answer to its acknowledgement is lost.
  const acknowledged = interaction.deferUpdate().catch((error: unknown) => {
    if (isRefusal(error)) throw error;
  });
  acknowledged.catch(() => {});
  const answer = await answerTo(interaction, parts, (invocation) =>
    parts.commands.press(interaction.customId, invocation),
  );
  await acknowledged;
  await followUp(interaction, await messagesOf(answer, parts), parts);
}

/** A page whose answer is lost may be shown twice, to that person alone. That is better than a gap. */
async function followUp(
  { webhook }: ButtonInteraction | Asking,
  messages: BaseMessageOptions[],
  parts: Parts,
): Promise<void> {
  for (const message of messages) await insist(parts, () => webhook.send({ ...message, flags: FOLLOW_UP }));
}

function insist(parts: Parts, send: () => Promise<unknown>): Promise<unknown> {
  return withRetries(parts, send, TIME_TO_ANSWER);
}

/** Once it is acknowledged, Discord shows no failure of its own. */
function answerTo(
  interaction: Interaction,
  parts: Parts,
  act: (invocation: Invocation) => Promise<CommandReply>,
): Promise<CommandReply> {
  return invocationOf(interaction, parts).then(
    (invocation) => (invocation ? act(invocation) : NO_ACCESS),
    (error: unknown) => {
      parts.log[isBug(error) ? "error" : "warn"]({ err: error }, "an interaction was not acted on");
      return isBug(error) ? FAULTY : OUT_OF_REACH;
    },
  );
}

async function invocationOf(interaction: Interaction, { surface, receiver }: Parts): Promise<Invocation | undefined> {
  const { user, channel, channelId } = interaction;
  const member = interaction.inCachedGuild() ? interaction.member : undefined;
  const roles = member && [...member.roles.cache.keys()];
  const name = member?.displayName ?? user.displayName;
  const person = await surface.admit({ id: user.id, name }, AbortSignal.timeout(PATIENCE), roles);
  if (!person) {
    const isGuest = interaction.isButton() && (await receiver.isServed(interaction.message.id));
    return isGuest ? { person: { id: user.id, name, tier: "guest" }, channel: channelId ?? "" } : undefined;
  }
  const task = interaction.isButton() ? await receiver.taskBehind(interaction.message.id) : undefined;
  const known = task ?? (channel ? await receiver.conversationAt(channel) : undefined);
  // A command may be the first thing that is typed in a direct message.
  const conversation =
    known ?? (!interaction.guildId && channelId ? await receiver.openDirect(user.id, channelId) : undefined);
  return { person, conversation, channel: channelId ?? "" };
}

/** An answer of too many pages is its first, with the whole in a file. */
async function messagesOf({ text, buttons }: Page, { surface }: Parts): Promise<BaseMessageOptions[]> {
  const pages = await surface.paginate(text);
  if (pages.length > MOST_PAGES) {
    const files = [{ name: "answer.md", attachment: Buffer.from(`\ufeff${text}`) }];
    return [{ content: `${pages[0]}\n${small("continued in the file")}`, components: rowsOf(buttons), files }];
  }
  return pages.map((content, index) => ({ content, components: index === pages.length - 1 ? rowsOf(buttons) : [] }));
}

function nameOf({ commandName, options }: AutocompleteInteraction | ChatInputCommandInteraction): string {
  return [commandName, options.getSubcommandGroup(false), options.getSubcommand(false)].filter(Boolean).join(" ");
}

function leavesOf(options: readonly CommandInteractionOption[]): CommandInteractionOption[] {
  return options.flatMap((option) => (option.value === undefined ? leavesOf(option.options ?? []) : [option]));
}
