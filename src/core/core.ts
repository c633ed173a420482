import type { Merged } from "../lib/merged.ts";
import { Calendar } from "../lib/time.ts";
import { ModelCalls } from "../pi/calls.ts";
import { Engine } from "../pi/engine.ts";
import type { Models } from "../pi/models.ts";
import type { Backend } from "../store/backend.ts";
import type { Basics } from "../store/basics.ts";
import { Archive } from "./archive.ts";
import { Cards } from "./cards.ts";
import { TaskBoard } from "./chat/board.ts";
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
import { addNote, noteLapse } from "./notes.ts";
import { Alerts } from "./outbox/alerts.ts";
import { Outbox } from "./outbox/outbox.ts";
import { Revisions } from "./records/revisions.ts";
import { Sessions } from "./records/sessions.ts";
import { Turns } from "./records/turns.ts";
import { Workspaces } from "./scope/workspaces.ts";
import type { ScopedShell } from "./shell.ts";
import { Stops } from "./stops.ts";
import { SkillLibrary } from "./team/skills.ts";
import { Team } from "./team/team.ts";
import type { PlanHooks } from "./turn-hooks.ts";
import { Ledger } from "./usage/ledger.ts";
import { WebAccess } from "./web.ts";

export type { Basics };

/** What a command has opened before it knows its surface. */
export interface Base extends Omit<Basics, "calendar" | "store" | "signals"> {
  models: Models;
  backend: Backend;
}

interface Services {
  /** Where people talk: what comes in, and what is shown. */
  chat: {
    surface: Surface;
    conversations: Conversations;
    board: TaskBoard;
    inbox: Inbox;
    marks: Marks;
    attachments: Attachments;
    outbox: Outbox;
    alerts: Alerts;
    cards: Cards;
  };
  /** The record of work, and the means to stop it. */
  turns: {
    turns: Turns;
    /** The turns that run in this process. */
    supervisor: Supervisor;
    sessions: Sessions;
    revisions: Revisions;
    jobs: Jobs;
    stops: Stops;
    /** How each kind of input is answered, as its feature declares. */
    inputKinds: NonNullable<PlanHooks["inputs"]>;
  };
  /** The files, hosts and pages that tools can reach. */
  workspace: {
    workspaces: Workspaces;
    hosts: Hosts;
    web: WebAccess;
    /** From the feature that has one. It is set once all features are built. */
    shell?: ScopedShell;
  };
  team: { team: Team; archive: Archive; skills: SkillLibrary };
  /** Choosing models, calling them and paying for them. */
  models: {
    models: Models;
    /** For calls outside a conversation. */
    calls: ModelCalls;
    engine: Engine;
    judge: Judge;
    chooser: Chooser;
    tuner: Tuner;
    routes: Routes;
    ledger: Ledger;
  };
}

/** What turns and features are built on. A feature names the groups that it may touch, as in `Core<"chat" | "team">`. */
export type Core<Group extends keyof Services = keyof Services> = Basics & Merged<Services, Group>;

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
  const jobs = new Jobs(shared, backend.queue("jobs"));
  const outbox = new Outbox(store, signals, secrets, surface);
  const cards = new Cards({ ...shared, inbox, outbox });
  const inputKinds: Core["inputKinds"] = {
    request: { followsUp: true },
    lapse: { handle: (turn) => noteLapse(sessions, turn) },
    note: { handle: (turn) => addNote(sessions, turn) },
  };
  const stops = new Stops({ ...shared, inbox, turns, jobs, cards, inputKinds });
  const alerts = new Alerts({ ...shared, outbox });
  const revisions = new Revisions(store);
  const workspaces = new Workspaces(config);
  const team = new Team(store, signals, revisions, clock);
  const routes = new Routes(config, store, sessions);
  const ledger = new Ledger({ ...shared, alerts });
  const calls = new ModelCalls(models, ledger, secrets);
  return {
    ...shared,
    ...{ inbox, marks, turns, supervisor, sessions, jobs, stops, outbox, alerts, team, routes, ledger },
    attachments: new Attachments({ ...shared, inbox, outbox, workspaces }),
    revisions,
    workspaces,
    board: new TaskBoard(shared),
    cards,
    inputKinds,
    hosts: new Hosts(shared),
    web: new WebAccess({ ...shared, inbox }),
    archive: new Archive({ ...shared, team, stops }),
    skills: new SkillLibrary(
      config.dataDir,
      models.extensions?.all.flatMap(({ skills }) => skills),
    ),
    calls,
    engine: new Engine(config, models, calls),
    judge: new Judge({ ...shared, calls }),
    chooser: new Chooser({ ...shared, team, routes, ...settings }),
    tuner: new Tuner(config, models),
  };
}
