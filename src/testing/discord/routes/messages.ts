import { z } from "zod";
import { parse } from "../world/bodies.ts";
import { fail } from "../world/errors.ts";
import { countBefore, deleteMessage, editMessage, isPrivileged, postMessage } from "../world/messages.ts";
import { can } from "../world/permissions.ts";
import { isThread, type Message } from "../world/records.ts";
import { messageJson, withoutContent } from "../world/wire.ts";
import type { World } from "../world/world.ts";
import { draftOf, type Routes } from "./route.ts";

const NONCE_LIFE_MS = 5 * 60_000;
const cursor = z.coerce.bigint().optional();
const limit = z.coerce.number().int().min(1).max(100).default(50);
const historyQuery = z.object({ limit, before: cursor, after: cursor, around: cursor });

export function messageRoutes(world: World): Routes {
  const { bot } = world;
  const byNonce = new Map<unknown, Message>();

  function show(message: Message): object {
    const json = messageJson(message, world.users);
    return !world.messageContent && isPrivileged(world, message) ? withoutContent(json) : json;
  }

  return {
    "GET /channels/:channel/messages": ({ query }, id) => {
      const channel = world.channel(id);
      const wanted = parse(historyQuery, Object.fromEntries(query));
      return can(bot, "ReadMessageHistory", channel) ? page(channel.messages, wanted).reverse().map(show) : [];
    },
    "POST /channels/:channel/messages": (call, id) => {
      const channel = world.channel(id, isThread(world.channel(id)) ? "SendMessagesInThreads" : "SendMessages");
      const draft = draftOf(call);
      if (call.uploads.length > 0 && !can(bot, "AttachFiles", channel)) fail("missingPermissions");
      if (!channel.guild && !channel.members.isDisjointFrom(world.closedToDirectMessages)) fail("directMessagesClosed");
      const earlier = draft.enforce_nonce && byNonce.get(draft.nonce);
      if (earlier && world.now() - earlier.createdAt < NONCE_LIFE_MS) return show(earlier);
      const reference = draft.message_reference;
      const replyTo = reference && world.messages.get(reference.message_id);
      if (reference?.fail_if_not_exists && !replyTo) fail("invalidForm", "message_reference: Unknown message");
      const message = postMessage(world, channel, { author: bot, replyTo }, draft);
      if (draft.nonce !== undefined) byNonce.set(draft.nonce, message);
      return show(message);
    },
    "GET /channels/:channel/messages/:message": (_, channelId, id) =>
      show(world.message(world.channel(channelId, "ReadMessageHistory"), id)),
    "PATCH /channels/:channel/messages/:message": (call, channelId, id) => {
      const message = world.message(world.channel(channelId), id);
      return message.author === bot ? show(editMessage(world, message, draftOf(call))) : fail("notTheAuthor");
    },
    "DELETE /channels/:channel/messages/:message": (_, channelId, id) => {
      const message = world.message(world.channel(channelId), id);
      if (message.author !== bot && !can(bot, "ManageMessages", message.channel)) fail("missingPermissions");
      deleteMessage(world, message);
    },
    "PUT /channels/:channel/messages/:message/reactions/:emoji/@me": (_, channelId, id, emoji) => {
      const channel = world.channel(channelId, "ReadMessageHistory", "AddReactions");
      world.message(channel, id).reactions.add(decodeURIComponent(emoji));
    },
    "DELETE /channels/:channel/messages/:message/reactions/:emoji/@me": (_, channelId, id, emoji) => {
      const channel = world.channel(channelId);
      if (channel.archivedAt) fail("threadArchived");
      world.message(channel, id).reactions.delete(decodeURIComponent(emoji));
    },
    "GET /attachments/:attachment/:name": (_, id) => world.attachments.get(id)?.data ?? fail("unknownRoute"),
  };
}

function page(messages: Message[], { limit, before, after, around }: z.infer<typeof historyQuery>): Message[] {
  const slice = (start: number) => messages.slice(Math.max(0, start), start + limit);
  if (around !== undefined) return slice(countBefore(messages, around) - Math.floor(limit / 2));
  if (after !== undefined) return slice(countBefore(messages, after + 1n));
  return slice((before === undefined ? messages.length : countBefore(messages, before)) - limit);
}
