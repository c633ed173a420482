import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import type { Log } from "../lib/log.ts";
import type { Secrets } from "../lib/secrets.ts";
import { Calendar, type Clock } from "../lib/time.ts";
import type { Timers } from "../lib/timers.ts";
import { Versions } from "../lib/versions/versions.ts";
import { ModelCalls } from "../pi/calls.ts";
import { Engine } from "../pi/engine.ts";
import type { Models } from "../pi/models.ts";
import type { Backend, Signals } from "../store/backend.ts";
import type { Store } from "../store/store.ts";
import { Archive } from "./archive.ts";
import { Cards } from "./cards.ts";
import { Conversations } from "./chat/conversations.ts";
import type { Surface } from "./chat/surface.ts";
import { Hosts } from "./hosts.ts";
import { Attachments } from "./inbox/attachments.ts";
import { Inbox } from "./inbox/inbox.ts";
import { Marks } from "./inbox/marks.ts";
import { Jobs } from "./jobs/jobs.ts";
import { Supervisor } from "./jobs/supervisor.ts";
import { Judge } from "./judge/judge.ts";
import { Chooser, type RunSettings } from "./models/chooser.ts";
import { Routes } from "./models/routes.ts";
import { Tuner } from "./models/tuner.ts";
import { Alerts } from "./outbox/alerts.ts";
import { Outbox } from "./outbox/outbox.ts";
import { Revisions } from "./records/revisions.ts";
import { Sessions } from "./records/sessions.ts";
import { Turns } from "./records/turns.ts";
import { Stops } from "./stops.ts";
import { SkillLibrary } from "./team/skills.ts";
import { Team } from "./team/team.ts";
import { Ledger } from "./usage/ledger.ts";

/** What a command has opened before it knows its surface. */
export interface Base {
  config: Config;
  secrets: Secrets;
  log: Log;
  clock: Clock;
  timers: Timers;
  models: Models;
  backend: Backend;
  /** Shuts the process down and starts it afresh. Unset where it cannot. */
  restart?(): void;
}

/** What the turn and every feature are built on. */
export interface Core extends Omit<Base, "backend"> {
  calendar: Calendar;
  store: Store;
  signals: Signals;
  surface: Surface;
  conversations: Conversations;

  inbox: Inbox;
  marks: Marks;
  attachments: Attachments;
  turns: Turns;
  /** The turns that run in this process. */
  supervisor: Supervisor;
  sessions: Sessions;
  revisions: Revisions;
  versions: Versions;
  jobs: Jobs;
  stops: Stops;

  outbox: Outbox;
  alerts: Alerts;
  cards: Cards;
  hosts: Hosts;

  team: Team;
  archive: Archive;
  skills: SkillLibrary;

  /** For calls outside a conversation. */
  calls: ModelCalls;
  engine: Engine;
  judge: Judge;
  chooser: Chooser;
  tuner: Tuner;
  routes: Routes;
  ledger: Ledger;
}

export function buildCore({ backend, ...base }: Base, surface: Surface, settings: RunSettings = {}): Core {
  const { config, secrets, clock, timers, models } = base;
  const { store, signals } = backend;
  const conversations = new Conversations(store, surface.name);
  const shared = { ...base, store, signals, surface, conversations, calendar: new Calendar(config.timeZone) };

  const supervisor = new Supervisor(backend.queue("turns"), timers);
  const inbox = new Inbox(store, supervisor.queue);
  const marks = new Marks({ ...shared, inbox });
  const turns = new Turns(store, inbox, signals, clock);
  const sessions = new Sessions(store);
  const jobs = new Jobs(shared, backend.queue("tasks"));
  const stops = new Stops({ store, turns, jobs });
  const outbox = new Outbox(store, signals, secrets, surface);
  const alerts = new Alerts({ ...shared, outbox });
  const revisions = new Revisions(store);
  const versions = new Versions(join(config.dataDir, "versions"), config.workDir);
  const team = new Team(store, signals, revisions, clock);
  const routes = new Routes(config, store, sessions);
  const ledger = new Ledger({ ...shared, alerts });
  const calls = new ModelCalls(models, ledger, secrets);
  return {
    ...shared,
    ...{ inbox, marks, turns, supervisor, sessions, jobs, stops, outbox, alerts, team, routes, ledger },
    attachments: new Attachments({ ...shared, inbox, outbox, versions }),
    revisions,
    versions,
    cards: new Cards({ ...shared, inbox, outbox }),
    hosts: new Hosts(shared),
    archive: new Archive({ ...shared, team, stops }),
    skills: new SkillLibrary(config.dataDir),
    calls,
    engine: new Engine(config, models, calls),
    judge: new Judge({ ...shared, calls }),
    chooser: new Chooser({ ...shared, team, routes, ...settings }),
    tuner: new Tuner(config, models),
  };
}
