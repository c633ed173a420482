import {
  type APIMessageComponent,
  type Attachment,
  ComponentType,
  cleanContent,
  type Message,
  MessageReferenceType,
  type MessageSnapshot,
  MessageType,
} from "discord.js";
import type { ChatMessage, Remark, Revision } from "../../core/chat/surface.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import type { Written } from "../../core/inbox/intake.ts";
import { cut } from "../../lib/text/words.ts";
import { absent } from "./errors.ts";
import type { ServerInfo } from "./server-info.ts";

const LONGEST_QUOTE = 4000;

/** Pins, new threads and the like arrive as messages too. */
export function isFromPerson({ author, webhookId, type }: Message): boolean {
  return !author.bot && !webhookId && (type === MessageType.Default || type === MessageType.Reply);
}

/** A webhook's message names the application that owns the webhook, also once that has been deleted. */
export function isOwnPost(
  { author, applicationId, system }: Message,
  { application, bot }: Pick<ServerInfo, "application" | "bot">,
): boolean {
  return !system && (author.id === (bot ?? application) || applicationId === application);
}

/** Discord's completion offers the bot's role beside the bot, under the same name. */
export function mentionsBot({ mentions, client, guild, content }: Message): boolean {
  const role = guild?.members.me?.roles.botRole?.id;
  return new RegExp(`<@!?${client.user.id}>`).test(content) || (role !== undefined && mentions.roles.has(role));
}

/** A mention at the start addresses someone. So does one at the end, unless it is the object of the sentence. */
export function addressee(content: string): string | undefined {
  const opening = /^(?:(?:hey|hi|hello|thanks|ok)\W+?)?<@!?(\d+)>/i.exec(content);
  const ending = /(\S*) ?<@!?(\d+)>[\s?!.]*$/.exec(content.slice(-100));
  const isObject = /^(to|for|with|about|from|of|by|on|and|or|is|as|tell|ask|remind|thank)$/i.test(ending?.[1] ?? "");
  return opening?.[1] ?? (isObject ? undefined : ending?.[2]);
}

/** Other bots, and previews of links, often say all that they say in embeds or components. */
function embedded({ embeds, components }: Message | MessageSnapshot): string[] {
  const inEmbeds = embeds.flatMap(({ author, title, url, description, fields, footer }) => [
    ...[author?.name, author?.url, title, url, description].map((text) => text ?? ""),
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    footer?.text ?? "",
  ]);
  return [...inEmbeds, ...(components ?? []).flatMap((component) => textsIn(component.toJSON()))];
}

function textsIn(component: APIMessageComponent): string[] {
  if (component.type === ComponentType.TextDisplay) return [component.content];
  if ("url" in component) return [[component.label, component.url].filter(Boolean).join(": ")];
  const inside = "components" in component ? component.components : [];
  return [...inside, ...("accessory" in component ? [component.accessory] : [])].flatMap(textsIn);
}

/** What the writer put there: words, stickers and a poll. */
function ownText(message: Message | MessageSnapshot, words: string): string {
  const stickers = message.stickers?.map(({ name }) => `[sticker: ${name}]`) ?? [];
  const { poll } = message;
  const answers = poll?.answers.map(({ text }) => `- ${text}`) ?? [];
  return linesOf([words, ...stickers, poll ? `[poll: ${poll.question.text}]` : "", ...answers]);
}

function forwardedTexts({ messageSnapshots, channel }: Message): string[] {
  return messageSnapshots.map((snapshot) =>
    linesOf([ownText(snapshot, cleanContent(snapshot.content, channel)), ...embedded(snapshot)]),
  );
}

export function isEmpty(message: Message): boolean {
  return allSaidIn(message).trim() === "";
}

function linesOf(parts: string[]): string {
  return parts.filter(Boolean).join("\n");
}

/** The files of a message, and of what it forwards. */
export function attachmentsOf(message: Message): Attachment[] {
  return [message, ...message.messageSnapshots.values()].flatMap(({ attachments }) => [...attachments.values()]);
}

function allSaidIn(message: Message): string {
  const files = attachmentsOf(message).map(({ name }) => `[file ${name}]`);
  return linesOf([ownText(message, message.cleanContent), ...forwardedTexts(message), ...embedded(message), ...files]);
}

export function quote(kind: Enclosure["kind"], message: Message): Enclosure {
  return { kind, label: message.author.displayName, text: cut(allSaidIn(message), LONGEST_QUOTE) };
}

export function asChatMessage(message: Message): Required<ChatMessage> {
  const { id, createdTimestamp: at, author } = message;
  return { id, at, author: { id: author.id, name: author.displayName }, text: allSaidIn(message) };
}

export function asRemark(message: Message): Remark {
  return { ...asChatMessage(message), automatic: message.author.bot || message.webhookId !== null };
}

/** The message that this one replies to, unless it has been deleted. */
export async function answeredBy(message: Message): Promise<Message | undefined> {
  return replyTarget(message) ? message.fetchReference().catch(absent) : undefined;
}

export async function repliesToBot(message: Message): Promise<boolean> {
  const { application, user } = message.client;
  const answered = await answeredBy(message);
  return answered !== undefined && isOwnPost(answered, { application: application.id, bot: user.id });
}

export function replyTarget({ type, reference }: Message): string | undefined {
  const isReply = type === MessageType.Reply && reference?.type !== MessageReferenceType.Forward;
  return isReply ? reference?.messageId : undefined;
}

/** A person's message with mentions as names, and with what it replies to or forwards. */
export function readMessage(message: Message, answered: Message | undefined): Written {
  const forwards = forwardedTexts(message).map(
    (text): Enclosure => ({ kind: "forward", label: "forwarded message", text }),
  );
  const addressed = message.mentions.users.get(addressee(message.content) ?? "");
  const other = addressed ?? (answered && isFromPerson(answered) ? answered.author : undefined);
  return {
    message: message.id,
    channel: message.channelId,
    // Beside a person's words, an embed is only the preview of a link.
    text: ownText(message, message.cleanContent) || linesOf(embedded(message)),
    at: message.createdTimestamp,
    replyTo: replyTarget(message),
    edited: message.editedTimestamp !== null,
    forOthers: other !== undefined && other.id !== message.author.id && !mentionsBot(message),
    enclosures: [...(answered ? [quote("reply-to", answered)] : []), ...forwards],
  };
}

export async function revisionOf(message: Message): Promise<Revision> {
  const { text, forOthers } = readMessage(message, await answeredBy(message));
  return { text, forOthers, attached: [...message.attachments.keys()] };
}
