import {
  ChannelType,
  type Client,
  type Guild,
  type GuildBasedChannel,
  type GuildMember,
  PermissionFlagsBits,
  type PermissionsString,
  type TextBasedChannel,
} from "discord.js";
import type { Config } from "../../config/schema.ts";
import type { Conversations } from "../../core/chat/conversations.ts";
import { type Person, triggerOf } from "../../lib/access.ts";
import { absent } from "./errors.ts";
import { isOpenToAll, rulesOf, sameRules } from "./visibility.ts";

/** Looks up the server's channels and members, and who may do what where. It works with or without the gateway. */
export class Directory {
  readonly #client: Client;
  readonly #guildId: string;
  readonly #conversations: Conversations;
  readonly #triggers: Config["triggers"];

  constructor(client: Client, guildId: string, conversations: Conversations, triggers: Config["triggers"]) {
    this.#client = client;
    this.#guildId = guildId;
    this.#conversations = conversations;
    this.#triggers = triggers;
  }

  async channel(id: string): Promise<GuildBasedChannel | undefined> {
    const guild = await this.#guild();
    const channel = await this.#client.channels.fetch(id, { force: !this.#client.isReady() }).catch(absent);
    return channel && !channel.isDMBased() && channel.guildId === guild.id ? channel : undefined;
  }

  /** Also a direct one. A worker has to know the server before it can know a channel in it. */
  async textChannel(id: string | null | undefined): Promise<TextBasedChannel | undefined> {
    if (!id) return undefined;
    if (!this.#client.isReady()) await this.#fetchGuild(false).catch(absent);
    const channel = await this.#client.channels.fetch(id).catch(absent);
    return channel?.isTextBased() ? channel : undefined;
  }

  /** Takes a mention, an id, an agent's or a group's name, or a channel's. */
  async channelNamed(written: string): Promise<GuildBasedChannel | undefined> {
    const name = written
      .trim()
      .replace(/^<?#|>$/g, "")
      .toLowerCase();
    const id = /^\d{15,20}$/.test(name) ? name : await this.#homeChannel(name);
    if (id) return this.channel(id);
    const { channels } = await this.#guild();
    if (!this.#client.isReady()) await Promise.all([channels.fetch(), channels.fetchActiveThreads()]);
    const named = channels.cache.filter((channel) => channel.name.toLowerCase() === name);
    // Anyone can open a thread with a channel's name.
    return (
      named.find((each) => !each.isThread() && (each.isTextBased() || each.isThreadOnly())) ??
      named.find((each) => each.isThread())
    );
  }

  /** Always fetched: without the members intent, the gateway does not tell of changed roles. */
  async member(id: string): Promise<GuildMember | undefined> {
    return (await this.#guild()).members.fetch({ user: id, force: true }).catch(absent);
  }

  async allows(
    person: Person,
    channel: GuildBasedChannel,
    needed: PermissionsString[],
    fetchMember = () => this.member(person.id),
  ): Promise<boolean> {
    // A thread's permissions are its parent's, which a worker has yet to fetch.
    if (channel.isThread() && channel.parentId) await this.channel(channel.parentId);
    const trigger = triggerOf(person.id);
    if (trigger) return this.#allowsTrigger(trigger, channel, needed);
    const member = await fetchMember();
    const permissions = member && channel.permissionsFor(member);
    if (!permissions?.has(needed)) return false;
    if (channel.type !== ChannelType.PrivateThread || permissions.has(PermissionFlagsBits.ManageThreads)) return true;
    return (await channel.members.fetch({ member: person.id, force: true }).catch(absent)) !== undefined;
  }

  /** A trigger has no account. It sees what all who can read its answers may see: channels that are as open as its own. */
  async #allowsTrigger(name: string, channel: GuildBasedChannel, needed: PermissionsString[]): Promise<boolean> {
    const home = await this.#homeChannel(this.#triggers[name]?.agent ?? "");
    const own = home ? await this.channel(home) : undefined;
    const other = channel.isThread() ? channel.parent : channel;
    if (!own || own.isThread() || !other || channel.type === ChannelType.PrivateThread) return false;
    return sameRules(rulesOf(own), rulesOf(other)) || isOpenToAll(other, needed);
  }

  async #homeChannel(host: string): Promise<string | null | undefined> {
    return (await this.#conversations.get(this.#conversations.homeId(host)))?.channel;
  }

  /** Only the gateway keeps caches fresh, and it would not fill in a server that a fetch has put there first. */
  async #guild(): Promise<Guild> {
    const guild = this.#client.isReady() ? this.#client.guilds.cache.get(this.#guildId) : await this.#fetchGuild(true);
    if (!guild) throw new Error("The bot is not in the server.");
    return guild;
  }

  /** With the bot's own roles, which tell what counts as a mention of it and which of a channel's rules it compares. */
  async #fetchGuild(force: boolean): Promise<Guild> {
    const guild = await this.#client.guilds.fetch({ guild: this.#guildId, force });
    await guild.members.fetchMe();
    return guild;
  }
}
