import { cleanContent, type Message, MessageReferenceType, MessageType } from "discord.js";
import { cut } from "../text/words.ts";
import type { Enclosure } from "../turns/input.ts";
import type { Written } from "../turns/intake.ts";
import { absent } from "./client.ts";

/** Pins, new threads and the like arrive as messages too. */
export function isFromPerson({ author, webhookId, type }: Message): boolean {
  return !author.bot && !webhookId && (type === MessageType.Default || type === MessageType.Reply);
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

export function quote(kind: Enclosure["kind"], message: Message): Enclosure {
  const files = message.attachments.map(({ name }) => `[file ${name}]`);
  return { kind, label: message.author.displayName, text: cut([message.cleanContent, ...files].join("\n"), 4000) };
}

/** A person's message with mentions as names, and with what it replies to or forwards. */
export async function readMessage(message: Message): Promise<Written> {
  const isReply = message.type === MessageType.Reply && message.reference?.type !== MessageReferenceType.Forward;
  const replyTo = isReply ? message.reference?.messageId : undefined;
  const answered = replyTo ? await message.fetchReference().catch(absent) : undefined;
  const forwards = message.messageSnapshots.map((snapshot): Enclosure => {
    const embedded = snapshot.embeds.flatMap(({ title, description }) => [title, description]);
    const text = [cleanContent(snapshot.content, message.channel), ...embedded].filter(Boolean).join("\n");
    return { kind: "forward", label: "forwarded message", text };
  });
  const addressed = message.mentions.users.get(addressee(message.content) ?? "");
  const other = addressed ?? (answered && isFromPerson(answered) ? answered.author : undefined);
  return {
    message: message.id,
    text: message.cleanContent,
    at: message.createdTimestamp,
    replyTo,
    edited: message.editedTimestamp !== null,
    forOthers: other !== undefined && other.id !== message.author.id && !mentionsBot(message),
    enclosures: [...(answered ? [quote("reply-to", answered)] : []), ...forwards],
  };
}
