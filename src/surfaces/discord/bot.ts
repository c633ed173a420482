import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, Events, GatewayCloseCodes, type Guild, InteractionContextType, Routes, Status } from "discord.js";
import type { App } from "../../core/service.ts";
import { lazy } from "../../lib/async.ts";
import { Loops } from "../../lib/loops.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import type { DiscordBoard } from "./board.ts";
import { requireToken, tokenRevoked } from "./client.ts";
import { Destinations } from "./destinations.ts";
import { intentDisabled, isRefusal, tokenRefused } from "./errors.ts";
import { handleInteraction } from "./interactions.ts";
import { Layout } from "./layout.ts";
import { Listener } from "./listener.ts";
import { LoginPace } from "./login-pace.ts";
import { Membership } from "./membership.ts";
import { inviteLink } from "./permissions.ts";
import { Receiver } from "./receiver.ts";
import { withRetries } from "./retry.ts";
import type { ServerInfo } from "./server-info.ts";
import { commandTree } from "./slash-commands.ts";
import type { DiscordSurface } from "./surface.ts";
import { DiscordTransport } from "./transport.ts";

/** The one process that holds the gateway: it hears people, keeps the channels in shape and delivers the outbox. */
export class DiscordBot {
  /** Rejects when Discord has ended the connection for good. */
  readonly failed: Promise<never>;
  readonly #client: Client;
  readonly #app: App;
  readonly #surface: DiscordSurface;
  readonly #server: ServerInfo;
  readonly #membership: Membership;
  readonly #listener: Listener;
  readonly #registration: Loops;
  #layout: Layout | undefined;
  #board: DiscordBoard | undefined;
  #listening = true;
  #openInteractions = 0;

  constructor(client: Client, app: App, surface: DiscordSurface, server: ServerInfo) {
    this.#client = client;
    this.#app = app;
    this.#surface = surface;
    this.#server = server;
    this.#membership = new Membership(client, server.guild);
    this.#listener = new Listener(this.#membership);
    this.#registration = new Loops(app.core.log, () => this.#register(), app.core.timers);
    client.options.ws = { ...client.options.ws, buildIdentifyThrottler: () => new LoginPace(app.core) };
    this.failed = Promise.race([this.#watch(), tokenRevoked(client)]);
  }

  get connected(): boolean {
    return this.#client.ws.shards.some((shard) => shard.status === Status.Ready);
  }

  /** Whether all that Discord has sent is dealt with, and no turn, job or delivery is left in any process. */
  async isIdle(): Promise<boolean> {
    const { service } = this.#app;
    const busy = (): boolean =>
      !this.connected ||
      this.#openInteractions > 0 ||
      [this.#listener, this.#layout, this.#board, this.#registration, service].some((part) => part?.busy);
    // Each side makes work for the other, so this one is asked again.
    return !busy() && (await service.isQuiet({ background: true })) && !busy();
  }

  async start(): Promise<void> {
    const { core, commands, hooks, service } = this.#app;
    const { log, timers } = core;
    const wired = Promise.withResolvers<Receiver>();
    this.#client.on(Events.InteractionCreate, (interaction) => {
      if (interaction.guildId && interaction.guildId !== this.#server.guild) return;
      this.#openInteractions++;
      wired.promise
        .then((receiver) => handleInteraction(interaction, { log, timers, commands, surface: this.#surface, receiver }))
        .catch((error: unknown) => log.warn({ err: error }, "an interaction was not answered"))
        .finally(() => this.#openInteractions--);
    });

    const membership = this.#membership;
    membership.on("removed", () => this.#sayRemoved());
    const guild = await this.#logIn();
    const ownerId = this.#server.owner.id;
    const layout = new Layout({ core, membership, ownerId });
    const board = lazy(async () => {
      const { DiscordBoard } = await import("./board.ts");
      this.#board = new DiscordBoard(this.#app, membership, layout);
      return this.#board;
    });
    const receiver = new Receiver({ core, hooks, surface: this.#surface, layout, board });
    this.#layout = layout;
    wired.resolve(receiver);
    await withRetries(core, () => layout.start());
    this.#client.on(Events.ChannelDelete, ({ id }) => layout.channelDeleted(id));
    this.#client.on(Events.ChannelUpdate, () => layout.wake());
    this.#client.on(Events.GuildRoleUpdate, () => layout.wake());
    this.#client.on(Events.GuildMemberUpdate, () => layout.wake());
    membership.on("renewed", () => {
      layout.wake();
      // Discord drops a server's commands at a kick, which may have come and gone while the gateway was down.
      this.#registration.wake("commands");
    });

    const transport = new DiscordTransport(core, guild.client, new Destinations(core, membership, layout, board));
    await service.lead(transport);
    if (await core.board.hasPosts()) await board();
    await service.work();
    service.every(2 * SECOND, "layout", () => layout.sweep());
    await this.#listener.start({ core, receiver, ownerId });
    this.#registration.wake("commands");
    await Promise.all([this.#registration.idle(), layout.settled()]);
    log.info({ server: guild.name, bot: guild.client.user.username }, "ready");
  }

  /** Nothing further is taken in. Replies still go out until the client is destroyed. */
  async stopListening(): Promise<void> {
    this.#listening = false;
    await Promise.all([
      this.#listener.close(),
      this.#layout?.close(),
      this.#board?.close(),
      this.#registration.close(),
    ]);
  }

  /** Resolves when no command waits for its answer. One may be what is ending the process. */
  async answered(): Promise<void> {
    while (this.#openInteractions > 0) await sleep(20, undefined, { ref: false });
  }

  async #logIn(): Promise<Guild> {
    const ready = once(this.#client, Events.ClientReady);
    await Promise.all([this.#client.login(requireToken(this.#app.core.config.discord)), ready]);
    if (!this.#client.guilds.cache.has(this.#server.guild)) this.#sayRemoved();
    while (!this.#membership.guild) await once(this.#membership, "renewed");
    return this.#membership.guild;
  }

  /** A server's commands appear at once, but not in direct messages. The global ones are for those alone. */
  async #register(): Promise<void> {
    const { core, commands } = this.#app;
    const { application, guild } = this.#server;
    if (!this.#membership.guild) return;
    const { rest } = this.#client;
    const body = commandTree(commands.all);
    const direct = body.map((command) => ({ ...command, contexts: [InteractionContextType.BotDM] }));
    await Promise.all([
      rest.put(Routes.applicationGuildCommands(application, guild), { body }),
      rest.put(Routes.applicationCommands(application), { body: direct }),
    ]).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      const link = inviteLink(application);
      core.log.warn({ err: error }, `slash commands were not registered; invite the bot with ${link}`);
    });
  }

  #sayRemoved(): void {
    const { log, alerts } = this.#app.core;
    const link = inviteLink(this.#server.application);
    const text = `The bot has been removed from its server. Replies wait until it is invited again: ${link}`;
    log.error(text);
    alerts.daily("removed", text).catch((error: unknown) => log.warn({ err: error }, "the owner was not told"));
  }

  /** discord.js reconnects by itself, also to a gateway gone silent. After these closes it just stays offline. */
  #watch(): Promise<never> {
    const { log } = this.#app.core;
    const { promise, reject } = Promise.withResolvers<never>();
    this.#client.on(Events.Error, (error) => log.warn({ err: error }, "discord.js reported an error"));
    this.#client.on(Events.ShardError, (error) => log.warn({ err: error }, "the gateway reported an error"));
    this.#client.on(Events.ShardReconnecting, () => this.#listening && log.info("reconnecting to the gateway"));
    this.#client.on(Events.ShardDisconnect, ({ code }) => {
      if (code === GatewayCloseCodes.AuthenticationFailed) reject(tokenRefused());
      else if (code === GatewayCloseCodes.DisallowedIntents) reject(intentDisabled());
      else reject(new Problem(`Discord closed the gateway for good, with code ${code}.`, "Run roundtable doctor."));
    });
    return promise;
  }
}
