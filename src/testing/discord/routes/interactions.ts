import { z } from "zod";
import { choices, parse } from "../world/bodies.ts";
import { fail } from "../world/errors.ts";
import { type Draft, deleteMessage, editMessage, postMessage } from "../world/messages.ts";
import { type Interaction, InteractionType, type Message, MessageFlag } from "../world/records.ts";
import { messageJson } from "../world/wire.ts";
import type { World } from "../world/world.ts";
import { type Call, draftOf, type Routes } from "./route.ts";

const Callback = { reply: 4, deferReply: 5, deferUpdate: 6, update: 7, choices: 8, modal: 9 } as const;
const callbackBody = z.object({ type: z.enum(Callback), data: z.looseObject({}).default({}) });
const [customId, label] = [z.string().min(1).max(100), z.string().min(1).max(45)];
const textInput = z.object({ type: z.literal(4), custom_id: customId, label, style: z.literal([1, 2]) });
const inputRow = z.object({ type: z.literal(1), components: z.array(textInput).length(1) });
const modalBody = z.object({ custom_id: customId, title: label, components: z.array(inputRow).min(1).max(5) });

/** Replies travel through a webhook that has the application's id, so these routes go before the webhooks' own. */
export function interactionRoutes(world: World): Routes {
  const { bot } = world;

  function reply(interaction: Interaction, draft: Draft): Message {
    const message = postMessage(world, interaction.channel, { author: bot, webhookId: bot.id }, draft);
    interaction.replies.push(message);
    return message;
  }

  function respond(interaction: Interaction, type: number, call: Call): void {
    if ((type === Callback.choices) !== (interaction.type === InteractionType.autocomplete)) {
      fail("invalidForm", "choices are the one answer to autocomplete");
    }
    if (type === Callback.choices) interaction.choices = parse(z.object({ choices }), call.body).choices;
    else if (type === Callback.modal) {
      if (interaction.type === InteractionType.modal) fail("invalidForm", "a modal cannot answer a modal");
      interaction.modal = parse(modalBody, call.body);
    } else if (type === Callback.reply) interaction.original = reply(interaction, draftOf(call));
    else if (type === Callback.deferReply) {
      interaction.original = reply(interaction, { flags: (draftOf(call).flags ?? 0) | MessageFlag.loading });
    } else if (!interaction.original) fail("invalidForm", "only a button has a message to update");
    else if (type === Callback.update) editMessage(world, interaction.original, draftOf(call));
  }

  function acknowledged(token: string): Interaction {
    const interaction = world.interactions.get(token);
    return interaction?.acknowledged ? interaction : fail("unknownWebhook");
  }

  function replyAt(token: string, id: string): Message {
    const { original, replies } = acknowledged(token);
    const message = id === "@original" ? original : replies.find((it) => it.id === id);
    return message && !message.deleted ? message : fail("unknownMessage");
  }

  return {
    "POST /interactions/:interaction/:token/callback": (call, id, token) => {
      const interaction = world.interactions.get(token) ?? fail("unknownInteraction");
      if (interaction.acknowledged) fail("alreadyAcknowledged");
      if (world.now() > interaction.expiresAt) fail("unknownInteraction");
      const { type, data } = parse(callbackBody, call.body);
      respond(interaction, type, { ...call, body: data });
      interaction.acknowledged = true;
      if (call.query.get("with_response") !== "true") return undefined;
      const shown = type === Callback.reply || type === Callback.update ? interaction.original : undefined;
      const resource = shown && { type, message: messageJson(shown, world.users) };
      return { interaction: { id, type: interaction.type }, resource };
    },
    [`POST /webhooks/${bot.id}/:token`]: (call, token) => {
      const interaction = acknowledged(token);
      const { original } = interaction;
      // The first follow-up to a deferred reply takes its place.
      const deferred = original && !original.deleted && original.flags & MessageFlag.loading;
      const message = deferred ? editMessage(world, original, draftOf(call)) : reply(interaction, draftOf(call));
      return messageJson(message, world.users);
    },
    [`GET /webhooks/${bot.id}/:token/messages/:message`]: (_, token, id) =>
      messageJson(replyAt(token, id), world.users),
    [`PATCH /webhooks/${bot.id}/:token/messages/:message`]: (call, token, id) =>
      messageJson(editMessage(world, replyAt(token, id), draftOf(call)), world.users),
    [`DELETE /webhooks/${bot.id}/:token/messages/:message`]: (_, token, id) => deleteMessage(world, replyAt(token, id)),
  };
}
