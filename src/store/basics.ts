import type { Config } from "../config/schema.ts";
import type { Log } from "../lib/log.ts";
import type { Secrets } from "../lib/secrets.ts";
import type { Calendar, Clock } from "../lib/time.ts";
import type { Timers } from "../lib/timers.ts";
import type { Signals } from "./backend.ts";
import type { Store } from "./store.ts";

/** What every service and feature has. */
export interface Basics {
  config: Config;
  secrets: Secrets;
  log: Log;
  clock: Clock;
  timers: Timers;
  calendar: Calendar;
  store: Store;
  signals: Signals;
  /** Shuts the process down and starts it afresh. Unset where it cannot. */
  restart?(): void;
}
