// The client's side of an interaction: what Discord sends when a person runs a command or presses a button.
import { randomUUID } from "node:crypto";
import { until } from "../common/until.ts";
import { MAX_FILE_BYTES } from "./routes/route.ts";
import { ALL_PERMISSIONS, permissionsOf } from "./world/permissions.ts";
import { type Channel, type Command, type Interaction, type Message, MessageFlag, type User } from "./world/records.ts";
import { channelJson, memberJson, messageJson, userJson } from "./world/wire.ts";
import type { World } from "./world/world.ts";

export type OptionValues = Record<string, string | number | boolean>;

/** Resolves once the bot has responded and, if it deferred its reply, has filled that in. */
export async function interact(
  world: World,
  user: User,
  { type, channel, data, message }: { type: number; channel: Channel; data: object; message?: Message },
): Promise<Interaction> {
  const { guild } = channel;
  const allowedMs = world.options.interactionMs ?? 3000;
  const identity = { id: world.nextId(), token: randomUUID(), type };
  const progress = { acknowledged: false, original: message, replies: [], choices: [] };
  const interaction: Interaction = { ...identity, ...progress, channel, expiresAt: world.now() + allowedMs };
  world.interactions.set(interaction.token, interaction);

  const rights = (who: User) =>
    String(guild && who !== world.people.owner ? permissionsOf(who, guild, channel) : ALL_PERMISSIONS);
  world.dispatch("INTERACTION_CREATE", {
    ...identity,
    ...{ version: 1, locale: "en-US", entitlements: [], authorizing_integration_owners: { 0: guild?.id ?? "0" } },
    ...{ application_id: world.bot.id, app_permissions: rights(world.bot), attachment_size_limit: MAX_FILE_BYTES },
    ...{ data, channel: channelJson(channel), channel_id: channel.id, guild_id: guild?.id, context: guild ? 0 : 1 },
    ...(guild ? { member: { ...memberJson(guild, user), permissions: rights(user) } } : { user: userJson(user) }),
    message: message && messageJson(message, world.users),
  });
  await until(`a response to the interaction ${JSON.stringify(data)}`, () => interaction.acknowledged, allowedMs);
  const isSettled = (reply: Message) => reply.deleted || !(reply.flags & MessageFlag.loading);
  await until("the deferred reply", () => interaction.replies.every(isSettled), 30_000);
  return interaction;
}

/** Like Discord's client, this sends only what the registered command allows. `focused` is the option being typed. */
export function commandData(
  world: World,
  channel: Channel,
  line: string,
  values: OptionValues,
  focused?: string,
): object {
  function descend(known: Command[], [word, ...rest]: string[]): object {
    const { id, name, type, options = [] } = pick(known, word);
    const goesOn = rest.length > 0 || options.some((option) => option.type <= 2);
    return { id, name, type, options: goesOn ? [descend(options, rest)] : fillIn(options) };
  }

  function fillIn(known: Command[]): object[] {
    const missing = known.find(({ name, required }) => required && !(name in values));
    if (missing && !focused) throw new Error(`${line} needs the option "${missing.name}".`);
    return Object.entries(values).map(([name, value]) => {
      const { type, choices, autocomplete } = pick(known, name);
      if (name === focused && !autocomplete) throw new Error(`"${name}" of ${line} has no autocomplete.`);
      if (choices?.length && !choices.some((choice) => choice.value === value)) {
        throw new Error(`"${name}" of ${line} does not offer "${value}".`);
      }
      return { name, type, value, focused: name === focused || undefined };
    });
  }

  function pick(known: Command[], name = ""): Command {
    const found = known.find((command) => command.name === name);
    if (found) return found;
    throw new Error(`${line}: "${name}" is not registered here. Known: ${known.map((it) => it.name).join(", ")}.`);
  }

  return { ...descend(world.commandsIn(channel), line.replace("/", "").split(" ")), guild_id: channel.guild?.id };
}
