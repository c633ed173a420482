import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { fail } from "./errors.ts";
import type { PermissionName } from "./permission-bits.ts";
import { ALL_PERMISSIONS, bitsOf, can } from "./permissions.ts";
import type {
  Attachment,
  Channel,
  Command,
  DiscordOptions,
  Guild,
  Interaction,
  Message,
  User,
  Webhook,
} from "./records.ts";
import { channelJson, DISCORD_EPOCH, placeholderJson } from "./wire.ts";

export const Intent = {
  guilds: 1 << 0,
  members: 1 << 1,
  webhooks: 1 << 5,
  presences: 1 << 8,
  guildMessages: 1 << 9,
  directMessages: 1 << 12,
  messageContent: 1 << 15,
} as const;

export interface GatewayEvent {
  name: string;
  data: object;
  /** Only sessions that asked for this intent get the event. */
  intent?: number;
  /** The event's text is for sessions with the Message Content intent only. */
  privileged?: boolean;
}

const EVERYONE_MAY = bitsOf(["ViewChannel", "SendMessages", "ReadMessageHistory", "SendMessagesInThreads"]);

/** All that the loopback Discord knows, indexed by id. */
export class World {
  readonly events = new EventEmitter<{ dispatch: [GatewayEvent]; message: [Message] }>();
  readonly users = new Map<string, User>();
  readonly guilds = new Map<string, Guild>();
  readonly channels = new Map<string, Channel>();
  readonly messages = new Map<string, Message>();
  readonly attachments = new Map<string, Attachment>();
  readonly webhooks = new Map<string, Webhook>();
  /** By token. */
  readonly interactions = new Map<string, Interaction>();
  readonly closedToDirectMessages = new Set<User>();
  readonly origin: string;
  readonly options: DiscordOptions;
  readonly now: () => number;
  /** Its id is also the application's. */
  readonly bot: User;
  readonly people: Record<"owner" | "alice" | "bob" | "otherBot", User>;
  readonly token: string;
  messageContent: boolean;
  globalCommands: Command[] = [];
  #lastId = 0n;

  constructor(origin: string, options: DiscordOptions) {
    this.origin = origin;
    this.options = options;
    this.now = options.now ?? Date.now;
    this.messageContent = options.messageContent ?? true;
    this.bot = this.#addUser("Roundtable", true);
    this.people = {
      owner: this.#addUser("Olivia", false),
      alice: this.#addUser("Alice", false),
      bob: this.#addUser("Bob", false),
      otherBot: this.#addUser("Other Bot", true),
    };
    this.token = `${Buffer.from(this.bot.id).toString("base64url")}.sample.${randomUUID()}`;
  }

  /** A snowflake for the present time, greater than all before it. */
  nextId(): string {
    const fromClock = BigInt(this.now() - DISCORD_EPOCH) << 22n;
    this.#lastId = fromClock > this.#lastId ? fromClock : this.#lastId + 1n;
    return String(this.#lastId);
  }

  dispatch(name: string, data: object, intent?: number, privileged?: boolean): void {
    this.events.emit("dispatch", { name, data, intent, privileged });
  }

  addGuild(name: string): Guild {
    const id = this.nextId();
    const guild: Guild = { id, name, roles: [], members: new Map(), commands: [] };
    const withheld = bitsOf(["Administrator", ...(this.options.lacks ?? [])]);
    guild.roles.push({ id, name: "@everyone", permissions: EVERYONE_MAY & ~withheld });
    guild.members.set(this.bot.id, [this.#roleId(guild, this.bot.name, ALL_PERMISSIONS & ~withheld)]);
    const roleNames: Record<string, string[] | undefined> = this.options.roles ?? {};
    for (const [key, user] of Object.entries(this.people)) {
      guild.members.set(user.id, roleNames[key]?.map((role) => this.#roleId(guild, role, 0n)) ?? []);
    }
    this.guilds.set(id, guild);
    return guild;
  }

  addPerson(name: string, guild: Guild): User {
    const user = this.#addUser(name, false);
    guild.members.set(user.id, []);
    return user;
  }

  guild(id: string): Guild {
    return this.joined.find((guild) => guild.id === id) ?? fail("unknownGuild");
  }

  /** The servers that the bot is in. */
  get joined(): Guild[] {
    return [...this.guilds.values()].filter(({ members }) => members.has(this.bot.id));
  }

  /** The commands that a person can type in a channel. */
  commandsIn({ guild }: Channel): Command[] {
    const global = this.globalCommands.filter(({ contexts }) => contexts?.includes(guild ? 0 : 1) ?? true);
    return [...(guild?.commands ?? []), ...global];
  }

  /** The gateway lists a channel that the bot cannot view, but only as a placeholder. */
  onGateway(channel: Channel): object {
    return can(this.bot, "ViewChannel", channel) ? channelJson(channel) : placeholderJson(channel);
  }

  checkTwoFactor(needed: PermissionName[]): void {
    if (this.options.requiresTwoFactor && needed.some((name) => name.startsWith("Manage"))) fail("twoFactorRequired");
  }

  user(id: string): User {
    return this.users.get(id) ?? fail("unknownUser");
  }

  /** A channel that the bot can see, and in which it has these permissions. */
  channel(id: string, ...needed: PermissionName[]): Channel {
    const channel = this.channels.get(id) ?? fail("unknownChannel");
    if (!can(this.bot, "ViewChannel", channel)) fail("missingAccess");
    if (!needed.every((permission) => can(this.bot, permission, channel))) fail("missingPermissions");
    this.checkTwoFactor(needed);
    return channel;
  }

  channelsOf(guild: Guild): Channel[] {
    return [...this.channels.values()].filter((channel) => channel.guild === guild);
  }

  webhooksOf(channel: Channel): Webhook[] {
    return [...this.webhooks.values()].filter((webhook) => webhook.channel === channel);
  }

  message(channel: Channel, id: string): Message {
    const message = this.messages.get(id);
    return message?.channel === channel ? message : fail("unknownMessage");
  }

  #addUser(name: string, bot: boolean): User {
    const user = { id: this.nextId(), name, bot };
    this.users.set(user.id, user);
    return user;
  }

  #roleId(guild: Guild, name: string, permissions: bigint): string {
    const role = guild.roles.find((known) => known.name === name) ?? { id: this.nextId(), name, permissions };
    if (!guild.roles.includes(role)) guild.roles.push(role);
    return role.id;
  }
}
