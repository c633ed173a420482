import { type Loopback, listenOnLoopback } from "../common/loopback.ts";
import { Person } from "./person.ts";
import { type Fault, type RestRequest, serveRest } from "./rest.ts";
import { childrenOf, createChannel, deleteChannel, deleteWebhook, editChannel } from "./world/channels.ts";
import { Gateway, guildCreated } from "./world/gateway.ts";
import type { PermissionName } from "./world/permission-bits.ts";
import { bitsOf, can } from "./world/permissions.ts";
import type { Channel, DiscordOptions, Guild, Message, Overwrite, User, Webhook } from "./world/records.ts";
import { ChannelType } from "./world/records.ts";
import { Intent, World } from "./world/world.ts";

interface ChannelOptions {
  guild?: Guild;
  /** Make a category instead of a text channel. */
  category?: boolean;
  /** Make a forum, whose posts are threads. */
  forum?: boolean;
  /** Make a voice channel, whose chat has no threads. */
  voice?: boolean;
  parent?: Channel;
  /** `id` is a person's or a role's. The server's id stands for @everyone. */
  overwrites?: { id: string; allow?: PermissionName[]; deny?: PermissionName[] }[];
}

/** Discord's REST API, gateway and attachments on one loopback port. Each server starts with a #general. */
export class LoopbackDiscord {
  /** For discord.js's `rest.api`. */
  readonly apiUrl: string;
  readonly token: string;
  readonly bot: User;
  /** Owns the application and every server. */
  readonly owner: Person;
  readonly alice: Person;
  readonly bob: Person;
  readonly otherBot: Person;
  readonly gateway: Gateway;
  readonly requests: RestRequest[];
  /** Requests that were malformed, over a limit, too late or to an unknown route. Injected faults are not among them. */
  readonly refusals: string[];
  readonly #world: World;
  readonly #rest: ReturnType<typeof serveRest>;
  readonly #loopback: Loopback;

  static async start(options: DiscordOptions = {}): Promise<LoopbackDiscord> {
    return new LoopbackDiscord(await listenOnLoopback(), options);
  }

  private constructor(loopback: Loopback, options: DiscordOptions) {
    const world = new World(loopback.origin, options);
    this.#world = world;
    this.#loopback = loopback;
    this.#rest = serveRest(world, loopback.server);
    this.gateway = new Gateway(world, loopback.server);
    this.requests = this.#rest.requests;
    this.refusals = this.#rest.refusals;
    this.apiUrl = `${loopback.origin}/api`;
    this.token = world.token;
    this.bot = world.bot;
    this.owner = new Person(world, world.people.owner);
    this.alice = new Person(world, world.people.alice);
    this.bob = new Person(world, world.people.bob);
    this.otherBot = new Person(world, world.people.otherBot);
    for (const name of options.guilds ?? ["Test Server"]) this.join(name);
  }

  get guilds(): Guild[] {
    return [...this.#world.guilds.values()];
  }

  /** The first server. */
  get guild(): Guild {
    return this.guilds[0] ?? missing("a server; call join() first");
  }

  /** Channels, categories, threads and direct messages, oldest first. */
  get channels(): Channel[] {
    return [...this.#world.channels.values()];
  }

  channel(name: string): Channel {
    const { channels } = this;
    return channels.find((it) => it.name === name) ?? missing(`"${name}" among ${channels.map((it) => it.name)}`);
  }

  roleId(name: string, guild = this.guild): string {
    return guild.roles.find((role) => role.name === name)?.id ?? missing(`the role "${name}"`);
  }

  webhooks(channel: Channel): Webhook[] {
    return this.#world.webhooksOf(channel);
  }

  canSee(person: Person, channel: Channel): boolean {
    return person === this.owner || can(this.#world.user(person.id), "ViewChannel", channel);
  }

  /** Calls back whenever a message that is not ephemeral is posted, edited or deleted. */
  onMessage(listener: (message: Message) => void): void {
    this.#world.events.on("message", listener);
  }

  /** The owner invites the bot to a new server. */
  join(name = "Test Server"): Guild {
    const guild = this.#world.addGuild(name);
    this.#world.events.emit("dispatch", guildCreated(this.#world, guild));
    this.createChannel("general", { guild });
    return guild;
  }

  /** Someone new joins a server, with no role. */
  addPerson(name: string, guild = this.guild): Person {
    return new Person(this.#world, this.#world.addPerson(name, guild));
  }

  /** Removes the bot from a server, and with it the server's commands. Returns the function that invites it again. */
  kick(guild = this.guild): () => void {
    const roles = guild.members.get(this.bot.id) ?? [];
    guild.members.delete(this.bot.id);
    guild.commands = [];
    this.#world.dispatch("GUILD_DELETE", { id: guild.id }, Intent.guilds);
    return () => {
      guild.members.set(this.bot.id, roles);
      this.#world.events.emit("dispatch", guildCreated(this.#world, guild));
    };
  }

  /** The names of the commands that a person can type in a channel. */
  commandsIn(channel: Channel): string[] {
    return this.#world.commandsIn(channel).map(({ name }) => name);
  }

  createChannel(name: string, options: ChannelOptions = {}): Channel {
    const { guild = this.guild, parent, overwrites } = options;
    const type = ChannelType[(["category", "forum", "voice"] as const).find((kind) => options[kind]) ?? "text"];
    const permission_overwrites = overwrites && this.#toOverwrites(overwrites);
    return createChannel(this.#world, guild, { name, type, parent_id: parent?.id, permission_overwrites });
  }

  setOverwrites(channel: Channel, overwrites: NonNullable<ChannelOptions["overwrites"]>): void {
    editChannel(this.#world, channel, { permission_overwrites: this.#toOverwrites(overwrites) });
  }

  archiveThread(thread: Channel): void {
    editChannel(this.#world, thread, { archived: true });
  }

  lockThread(thread: Channel, locked = true): void {
    editChannel(this.#world, thread, { locked });
  }

  /** A channel's threads or a forum's posts, archived ones too, oldest first. */
  threadsIn(channel: Channel): Channel[] {
    return childrenOf(this.#world, channel);
  }

  /** The names of a forum post's tags. */
  tagsOf({ parent, appliedTags = [] }: Channel): string[] {
    return appliedTags.flatMap((id) => parent?.tags?.find((tag) => tag.id === id)?.name ?? []);
  }

  /** Has a forum offer exactly these tags. */
  offerTags(forum: Channel, names: string[]): void {
    const available_tags = names.map((name) => forum.tags?.find((tag) => tag.name === name) ?? { name });
    editChannel(this.#world, forum, { available_tags });
  }

  deleteChannel(channel: Channel): void {
    deleteChannel(this.#world, channel);
  }

  deleteWebhook(webhook: Webhook): void {
    deleteWebhook(this.#world, webhook);
  }

  /** Makes REST requests go wrong, and returns the function that lifts the fault. See also `gateway`. */
  inject(fault: Fault): () => void {
    return this.#rest.inject(fault);
  }

  close(): Promise<void> {
    this.gateway.close();
    return this.#loopback.close();
  }

  #toOverwrites(overwrites: NonNullable<ChannelOptions["overwrites"]>): Overwrite[] {
    return overwrites.map(({ id, allow = [], deny = [] }) => {
      return { id, type: this.#world.users.has(id) ? 1 : 0, allow: String(bitsOf(allow)), deny: String(bitsOf(deny)) };
    });
  }
}

function missing(what: string): never {
  throw new Error(`The loopback Discord cannot find ${what}.`);
}
