import { randomUUID } from "node:crypto";
import { parse, webhookBody } from "../world/bodies.ts";
import { deleteWebhook } from "../world/channels.ts";
import { fail } from "../world/errors.ts";
import { deleteMessage, editMessage, postMessage } from "../world/messages.ts";
import { type Channel, ChannelType, hasThreads, type Message, type Webhook } from "../world/records.ts";
import { messageJson, webhookJson } from "../world/wire.ts";
import type { World } from "../world/world.ts";
import { type Call, draftOf, type Handler, type Routes } from "./route.ts";

export function webhookRoutes(world: World): Routes {
  /** Without a token in the path, the bot acts on its own permissions. */
  function webhookAt(id: string, token: string | undefined): Webhook {
    const webhook = world.webhooks.get(id) ?? fail("unknownWebhook");
    if (token === undefined) world.channel(webhook.channel.id, "ManageWebhooks");
    else if (token !== webhook.token) fail("invalidToken");
    return webhook;
  }

  function destination({ query }: Call, { channel }: Webhook): Channel {
    const threadId = query.get("thread_id");
    if (!threadId) return channel;
    const thread = world.channels.get(threadId);
    return thread?.parent === channel ? thread : fail("unknownChannel");
  }

  function ownMessage(call: Call, id: string, token: string, messageId: string): Message {
    const message = world.message(destination(call, webhookAt(id, token)), messageId);
    return message.webhookId === id ? message : fail("unknownMessage");
  }

  const modify: Handler = ({ body }, id, token) =>
    webhookJson(Object.assign(webhookAt(id, token), parse(webhookBody.partial(), body)), world.bot);
  const remove: Handler = (_, id, token) => deleteWebhook(world, webhookAt(id, token));

  return {
    "GET /channels/:channel/webhooks": (_, id) =>
      world.webhooksOf(world.channel(id, "ManageWebhooks")).map((webhook) => webhookJson(webhook, world.bot)),
    "POST /channels/:channel/webhooks": ({ body }, id) => {
      const channel = world.channel(id, "ManageWebhooks");
      const { name, avatar = null } = parse(webhookBody, body);
      if (!hasThreads(channel) && channel.type !== ChannelType.voice) fail("wrongChannelType");
      if (world.webhooksOf(channel).length >= 15) fail("tooManyWebhooks");
      const webhook = { id: world.nextId(), token: `${randomUUID()}${randomUUID()}`, name, avatar, channel };
      world.webhooks.set(webhook.id, webhook);
      return webhookJson(webhook, world.bot);
    },
    "PATCH /webhooks/:webhook": modify,
    "PATCH /webhooks/:webhook/:token": modify,
    "DELETE /webhooks/:webhook": remove,
    "DELETE /webhooks/:webhook/:token": remove,
    "POST /webhooks/:webhook/:token": (call, id, token) => {
      const webhook = webhookAt(id, token);
      const draft = { ...draftOf(call), nonce: undefined };
      const author = { id, name: draft.username ?? webhook.name, bot: true };
      const origin = { author, webhookId: id, applicationId: world.bot.id, avatar: draft.avatar_url ?? webhook.avatar };
      const message = postMessage(world, destination(call, webhook), origin, draft);
      return call.query.get("wait") === "true" ? messageJson(message, world.users) : undefined;
    },
    "PATCH /webhooks/:webhook/:token/messages/:message": (call, id, token, messageId) =>
      messageJson(editMessage(world, ownMessage(call, id, token, messageId), draftOf(call)), world.users),
    "DELETE /webhooks/:webhook/:token/messages/:message": (call, id, token, messageId) =>
      deleteMessage(world, ownMessage(call, id, token, messageId)),
  };
}
