import { memoize } from "../../lib/memoize.ts";
import type { Signals } from "../../store/backend.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

/** The latest change to the stored settings or secrets, until the bot runs on it. */
export interface Pending {
  id: string;
  at: number;
  /** Where to say how it went. */
  conversation?: string;
  /** The turns that must end, and be shown, before the restart. */
  turns: number[];
  /** It passed the whole of reload's check when it was made. */
  checked?: boolean;
  /** The other processes have been told to follow. */
  signalled?: boolean;
}

export function pendingIn(store: Store): Setting<Pending | null> {
  return new Setting(store, "settings.pending");
}

/** The lock under which the files and the pending change are written. */
export const SETTINGS_LOCK = "settings";

/** Names a process in its `reload` signals, which it hears too. */
export const senderOf = memoize((_: Signals) => ({ id: crypto.randomUUID() }));

/** The kind of a change among the revisions. */
export const SETTING = "setting";
