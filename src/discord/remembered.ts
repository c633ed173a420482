import type { Person } from "../people/access.ts";
import { Setting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";

/** What `roundtable start` has learned from Discord. This file loads no client, so any command may read it. */
export interface Remembered {
  application: string;
  guild: string;
  owner: Person;
}

export function remembered(store: Store): Setting<Remembered> {
  return new Setting(store, "discord");
}

/** The value of `discord.entryChannel` that was last adopted. It stays when that channel is deleted. */
export function adoptedEntry(store: Store): Setting<string> {
  return new Setting(store, "discord.entry");
}
