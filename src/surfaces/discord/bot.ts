import { once } from "node:events";
import { type Client, Events, GatewayCloseCodes, type Guild, Routes, Status } from "discord.js";
import type { App } from "../../core/service.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { intentDisabled, requireToken, tokenRefused, tokenRevoked } from "./client.ts";
import { patiently } from "./connect.ts";
import { Destinations } from "./destinations.ts";
import { handleInteraction } from "./interactions.ts";
import { Layout } from "./layout.ts";
import { Listener } from "./listener.ts";
import { inviteLink } from "./permissions.ts";
import { Receiver } from "./receiver.ts";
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
  readonly #listener: Listener;
  #layout: Layout | undefined;
  #listening = true;
  #openInteractions = 0;

  constructor(client: Client, app: App, surface: DiscordSurface, server: ServerInfo) {
    this.#client = client;
    this.#app = app;
    this.#surface = surface;
    this.#server = server;
    this.#listener = new Listener(client, server.guild);
    this.failed = Promise.race([this.#watch(), tokenRevoked(client)]);
  }

  get connected(): boolean {
    return this.#client.ws.shards.some((shard) => shard.status === Status.Ready);
  }

  /** Whether all that Discord has sent is dealt with, and no turn, research or delivery is left in any process. */
  async isIdle(): Promise<boolean> {
    const { service } = this.#app;
    const busy = (): boolean =>
      !this.connected || this.#openInteractions > 0 || this.#listener.busy || this.#layout?.busy || service.busy;
    // Each side makes work for the other, so this one is asked again.
    return !busy() && (await service.isQuiet({ background: true })) && !busy();
  }

  async start(): Promise<void> {
    const { core, commands, hooks, service } = this.#app;
    const { team, archive } = core;
    const wired = Promise.withResolvers<Receiver>();
    this.#client.on(Events.InteractionCreate, (interaction) => {
      if (interaction.guildId && interaction.guildId !== this.#server.guild) return;
      this.#openInteractions++;
      wired.promise
        .then((receiver) =>
          handleInteraction(interaction, { commands, surface: this.#surface, receiver, log: core.log }),
        )
        .catch((error: unknown) => core.log.warn({ err: error }, "an interaction was not answered"))
        .finally(() => this.#openInteractions--);
    });

    const guild = await this.#logIn();
    const ownerId = this.#server.owner.id;
    const layout = new Layout({ core, team, archive, guild, ownerId });
    const receiver = new Receiver({ core, hooks, team, surface: this.#surface, layout });
    this.#layout = layout;
    wired.resolve(receiver);
    await patiently(core, () => layout.start());
    this.#client.on(Events.ChannelDelete, ({ id }) => layout.channelDeleted(id));
    this.#client.on(Events.ChannelUpdate, () => layout.wake());
    this.#client.on(Events.ShardReady, () => layout.wake());

    const transport = new DiscordTransport(core, guild.client, team, new Destinations(core, guild.client, layout));
    await service.lead(transport);
    await service.work();
    service.every(2 * SECOND, "layout", () => layout.sweep());
    await this.#listener.start({ core, guild, receiver, ownerId });
    await Promise.all([this.#register(guild), layout.settled()]);
    core.log.info({ server: guild.name, bot: guild.client.user.username }, "ready");
  }

  /** Nothing further is taken in. Replies still go out until the client is destroyed. */
  async stopListening(): Promise<void> {
    this.#listening = false;
    await Promise.all([this.#listener.close(), this.#layout?.close()]);
  }

  async #logIn(): Promise<Guild> {
    const ready = once(this.#client, Events.ClientReady);
    await Promise.all([this.#client.login(requireToken(this.#app.core.config.discord)), ready]);
    const guild = await this.#client.guilds.fetch(this.#server.guild);
    while (!guild.available) await once(this.#client, Events.GuildAvailable);
    return guild;
  }

  async #register(guild: Guild): Promise<void> {
    const { core, commands } = this.#app;
    const { application } = this.#server;
    const route = Routes.applicationGuildCommands(application, guild.id);
    await patiently(core, () => this.#client.rest.put(route, { body: commandTree(commands.all) })).catch(
      (error: unknown) => {
        core.log.warn(
          { err: error },
          `slash commands were not registered; invite the bot with ${inviteLink(application)}`,
        );
      },
    );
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
