import type { Config } from "../config/schema.ts";
import type { Log } from "../lib/log.ts";
import type { Secrets } from "../lib/secrets.ts";
import type { Calendar, Clock } from "../lib/time.ts";
import type { Timers } from "../lib/timers.ts";
import type { Signals } from "../store/backend.ts";
import type { Store } from "../store/store.ts";
import type { Conversations } from "./chat/conversations.ts";
import type { Surface } from "./chat/surface.ts";
import type { Inbox } from "./inbox/inbox.ts";
import type { Alerts } from "./outbox/alerts.ts";
import type { Outbox } from "./outbox/outbox.ts";
import type { Sessions } from "./records/sessions.ts";
import type { Turns } from "./records/turns.ts";

/** What the runner and every feature are built on. */
export interface Core {
  config: Config;
  log: Log;
  clock: Clock;
  timers: Timers;
  calendar: Calendar;
  secrets: Secrets;
  store: Store;
  signals: Signals;
  surface: Surface;
  conversations: Conversations;
  inbox: Inbox;
  turns: Turns;
  sessions: Sessions;
  outbox: Outbox;
  alerts: Alerts;
}
