import {
  type AutocompleteInteraction,
  type BaseMessageOptions,
  type ButtonInteraction,
  type ChatInputCommandInteraction,
  type CommandInteractionOption,
  type Interaction,
  MessageFlags,
} from "discord.js";
import type { Answer, Commands } from "../../core/commands.ts";
import type { Invocation } from "../../core/feature.ts";
import type { Page } from "../../core/outbox/outbox.ts";
import type { Log } from "../../lib/log.ts";
import { small } from "../../lib/text/words.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Timers } from "../../lib/timers.ts";
import { isRefusal } from "./errors.ts";
import { rowsOf } from "./payload.ts";
import type { Receiver } from "./receiver.ts";
import { withRetries } from "./retry.ts";
import type { DiscordSurface } from "./surface.ts";

interface Parts {
  commands: Commands;
  surface: DiscordSurface;
  receiver: Receiver;
  log: Log;
  timers: Timers;
}

const NO_ACCESS: Page = { text: "You have no access to this bot. Its owner can add you under access in the config." };
const OUT_OF_REACH: Page = { text: "Nothing was done: the bot cannot reach Discord or its database. Try again." };
const MOST_SUGGESTIONS = 25;
const MOST_PAGES = 5;
const flags = MessageFlags.Ephemeral;
/** A preview would have Discord fetch a link that a model wrote. */
const FOLLOW_UP = MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds;
/** The person is watching. */
const PATIENCE = 5 * SECOND;

/** Discord wants a first response within three seconds, so each is acknowledged before anything else. */
export async function handleInteraction(interaction: Interaction, parts: Parts): Promise<void> {
  if (interaction.isAutocomplete()) return complete(interaction, parts);
  if (interaction.isChatInputCommand()) return runCommand(interaction, parts);
  if (interaction.isButton()) return press(interaction, parts);
}

async function complete(interaction: AutocompleteInteraction, parts: Parts): Promise<void> {
  const invocation = await invocationOf(interaction, parts);
  const { name, value } = interaction.options.getFocused(true);
  const found = invocation ? await parts.commands.suggest(nameOf(interaction), name, value, invocation) : [];
  const fitting = found.filter((suggestion) => suggestion.length <= 100).slice(0, MOST_SUGGESTIONS);
  await interaction.respond(fitting.map((suggestion) => ({ name: suggestion, value: suggestion })));
}

async function runCommand(interaction: ChatInputCommandInteraction, parts: Parts): Promise<void> {
  // discord.js lets only the webhook reply once an acknowledgement has seemed to fail.
  const { webhook } = interaction;
  await interaction.deferReply({ flags }).catch(async (error: unknown) => {
    if (isRefusal(error)) throw error;
    // This succeeds only if it did arrive. If not, the person is told that the command failed, and it must not run.
    await webhook.editMessage("@original", "Working…");
  });
  const values = Object.fromEntries(leavesOf(interaction.options.data).map(({ name, value }) => [name, String(value)]));
  const answer = await answerTo(interaction, parts, (invocation) =>
    parts.commands.run(nameOf(interaction), values, invocation),
  );
  const [first = { content: "Done." }, ...rest] = await messagesOf(answer, parts);
  const fillIn = (): Promise<unknown> =>
    webhook.editMessage("@original", { ...first, flags: MessageFlags.SuppressEmbeds });
  await withRetries(parts, fillIn, MINUTE);
  for (const message of rest) await webhook.send({ ...message, flags: FOLLOW_UP });
  // Drawing takes a second or two, which the text does not wait for.
  const picture = await answer
    .picture?.()
    .catch((error: unknown) => parts.log.warn({ err: error }, "no picture was drawn"));
  if (picture) await webhook.send({ files: [{ name: "chart.png", attachment: Buffer.from(picture) }], flags });
}

async function press(interaction: ButtonInteraction, parts: Parts): Promise<void> {
  // The press counts even when its acknowledgement is lost.
  const acknowledged = interaction.deferUpdate();
  acknowledged.catch(() => {});
  const answer = await answerTo(interaction, parts, (invocation) =>
    parts.commands.press(interaction.customId, invocation),
  );
  await acknowledged;
  for (const message of await messagesOf(answer, parts)) await interaction.followUp({ ...message, flags: FOLLOW_UP });
}

/** Once it is acknowledged, Discord shows no failure of its own. */
function answerTo(
  interaction: Interaction,
  parts: Parts,
  act: (invocation: Invocation) => Promise<Answer>,
): Promise<Answer> {
  return invocationOf(interaction, parts).then(
    (invocation) => (invocation ? act(invocation) : NO_ACCESS),
    (error: unknown) => {
      parts.log.warn({ err: error }, "an interaction was not acted on");
      return OUT_OF_REACH;
    },
  );
}

async function invocationOf(interaction: Interaction, { surface, receiver }: Parts): Promise<Invocation | undefined> {
  const { user, channel, channelId } = interaction;
  const member = interaction.inCachedGuild() ? interaction.member : undefined;
  const roles = member && [...member.roles.cache.keys()];
  const name = member?.displayName ?? user.displayName;
  const person = await surface.admit({ id: user.id, name }, AbortSignal.timeout(PATIENCE), roles);
  if (!person) return undefined;
  const known = channel ? await receiver.conversationAt(channel) : undefined;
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
