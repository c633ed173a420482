import { EventEmitter } from "node:events";
import { type Client, Events, type Guild } from "discord.js";

/**
 * Whether the bot is in its server. After a kick and a re-invite discord.js makes a new `Guild` and leaves the old one
 * empty, so nobody may keep one.
 *
 * `renewed`: what is known of Discord has been replaced, and events may have been missed. It comes once for each
 * login, re-invite or end of an outage.
 */
export class Membership extends EventEmitter<{ renewed: []; removed: [] }> {
  readonly client: Client;
  readonly id: string;

  constructor(client: Client, id: string) {
    super();
    this.client = client;
    this.id = id;
    let isRenewed = false;
    const renew = (): void => {
      isRenewed = true;
      this.emit("renewed");
    };
    client.on(Events.Raw, ({ t: event, d: data }: { t?: string; d: { guilds: { id: string }[] } }) => {
      if (event !== "READY") return;
      isRenewed = false;
      if (!data.guilds.some((guild) => guild.id === id)) this.#forget();
    });
    client.on(Events.GuildAvailable, (guild) => guild.id === id && renew());
    client.on(Events.GuildCreate, (guild) => guild.id === id && renew());
    client.on(Events.ShardReady, () => isRenewed || renew());
    client.on(Events.GuildDelete, (guild) => guild.id === id && this.emit("removed"));
  }

  /** Undefined while the bot is out, and during an outage at Discord, when the server looks empty. */
  get guild(): Guild | undefined {
    const guild = this.client.guilds.cache.get(this.id);
    return guild?.available ? guild : undefined;
  }

  /** For work that is tried again until the bot is back. */
  require(): Guild {
    const { guild } = this;
    if (!guild) throw new Error("The server is unavailable, or the bot is not in it.");
    return guild;
  }

  /** Of a kick while the gateway was down no event tells, and discord.js would keep the server. */
  #forget(): void {
    const { guilds, channels } = this.client;
    const guild = guilds.cache.get(this.id);
    if (!guild) return;
    for (const channel of guild.channels.cache.keys()) channels.cache.delete(channel);
    guilds.cache.delete(this.id);
    this.emit("removed");
  }
}
