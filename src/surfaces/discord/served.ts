// Which messages an agent answers in its `channels`. Deciding costs no request to Discord, so that a flood of guests
// keeps nobody's message waiting: a thread is opened only with the first post that goes in it.
import type { Message } from "discord.js";
import { type Conversation, SERVED } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { keepsQuiet } from "../../core/guests.ts";
import type { Agent } from "../../core/team/member.ts";
import { forumId } from "./forum.ts";
import { mentionsBot, replyTarget } from "./reading.ts";

export interface Served {
  agent: Agent;
  /** Why it is not for the agent, if it is not. */
  unheard?: string;
  /** Without a mention, it is not for the agent if it is for another person. */
  isMention: boolean;
  open(): Promise<Conversation>;
}

/** Undefined unless the message stands in one of an agent's channels. `known` is the conversation in its own. */
export async function servedBy(
  core: Core,
  message: Message,
  known: Conversation | undefined,
): Promise<Served | undefined> {
  const { team, conversations, outbox, store } = core;
  const { channel, id } = message;
  // The bot's own channels, and their threads, stay what they are.
  if (!message.inGuild() || (known && (known.kind !== "thread" || known.parent))) return undefined;
  const listed = (channel.isThread() && channel.parentId) || channel.id;
  const agent = await team.serving(listed);
  if (!agent || listed === (await forumId(conversations))) return undefined;

  // A thread has the id of the message that it is opened on.
  const key = channel.isThread() ? channel.id : id;
  const begun = channel.isThread() ? (known ?? (await conversations.get(conversations.threadId(key)))) : undefined;
  const isMention = mentionsBot(message);
  if (begun && begun.opener !== SERVED && !isMention) return undefined;
  const target = replyTarget(message);
  const isReply = target !== undefined && (await outbox.identify(target))?.speaker === agent.name;
  const isNewPost = id === channel.id;
  const quiet = keepsQuiet(store, begun?.id ?? "");
  const isQuiet = begun && (await quiet.get());
  const unheard = isQuiet
    ? `${agent.name} has called for a person, and keeps quiet here until it is mentioned.`
    : !(begun || isReply || isNewPost) &&
      `${agent.name} answers here when the bot is mentioned, or in reply to its posts.`;
  return {
    agent,
    isMention,
    unheard: (!isMention && unheard) || undefined,
    async open() {
      const fields = { host: agent.name, opener: SERVED, anchor: listed };
      const own = channel.isThread()
        ? { channel: key }
        : { title: message.cleanContent.replace(/^@\S+\s*/, "").slice(0, 200) };
      const conversation = begun ?? (await conversations.thread(key, { ...fields, ...own }));
      if (conversation.host !== agent.name || conversation.opener !== SERVED)
        await conversations.change(conversation.id, fields);
      if (isQuiet) await quiet.set(false);
      return { ...conversation, ...fields };
    },
  };
}
