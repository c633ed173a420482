import type { Config } from "../config/schema.ts";
import type { Log } from "../runtime/log.ts";
import type { Secrets } from "../runtime/secrets.ts";
import type { Calendar, Clock } from "../runtime/time.ts";
import type { Signals } from "../store/backend.ts";
import type { Store } from "../store/store.ts";
import type { Alerts } from "./alerts.ts";
import type { Conversations } from "./conversations.ts";
import type { Inbox } from "./inbox.ts";
import type { Outbox } from "./outbox.ts";
import type { Sessions } from "./sessions.ts";
import type { Surface } from "./surface.ts";
import type { Turns } from "./turns.ts";

/** What the runner and every feature are built on. */
export interface Core {
  config: Config;
  log: Log;
  clock: Clock;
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
