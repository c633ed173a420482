import type { Person } from "../../lib/access.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

/** What `roundtable start` has learned from Discord. This file loads no client, so any command may read it. */
export interface ServerInfo {
  application: string;
  /** The bot's user. Only in old applications does its id differ from the application's. */
  bot?: string;
  guild: string;
  owner: Person;
}

export function serverInfo(store: Store): Setting<ServerInfo> {
  return new Setting(store, "discord");
}

/** The value of `discord.entryChannel` that was last adopted. It stays when that channel is deleted. */
export function adoptedEntry(store: Store): Setting<string> {
  return new Setting(store, "discord.entry");
}
