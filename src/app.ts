import type { Base } from "./base.ts";
import { Archive } from "./core/archive.ts";
import { Cards } from "./core/cards.ts";
import { Conversations } from "./core/chat/conversations.ts";
import type { Surface } from "./core/chat/surface.ts";
import { Commands } from "./core/commands.ts";
import type { Core } from "./core/core.ts";
import type { Feature } from "./core/feature.ts";
import { Inbox } from "./core/inbox/inbox.ts";
import { Judge } from "./core/judge/judge.ts";
import { ModelChooser } from "./core/models/chooser.ts";
import { Routes } from "./core/models/routes.ts";
import { Tuner } from "./core/models/tuner.ts";
import { Alerts } from "./core/outbox/alerts.ts";
import { Outbox } from "./core/outbox/outbox.ts";
import { Sessions } from "./core/records/sessions.ts";
import { Turns } from "./core/records/turns.ts";
import { Service } from "./core/service.ts";
import { stopper } from "./core/stop.ts";
import { SkillLibrary } from "./core/team/skills.ts";
import { Team } from "./core/team/team.ts";
import { Planner } from "./core/turn/planner.ts";
import { Runner } from "./core/turn/runner.ts";
import { Ledger } from "./core/usage/ledger.ts";
import { questionsFeature } from "./features/ask-user/feature.ts";
import { filesFeature } from "./features/attachments/feature.ts";
import { conversationFeature } from "./features/control/feature.ts";
import { groupsFeature } from "./features/groups/feature.ts";
import { handoffsFeature } from "./features/handoffs/feature.ts";
import { holdsFeature } from "./features/holds/feature.ts";
import { mcpFeature } from "./features/mcp/feature.ts";
import { memoryFeature } from "./features/memory/feature.ts";
import { pluginFeature } from "./features/plugins/feature.ts";
import { delegationFeature } from "./features/research/feature.ts";
import { Tasks } from "./features/research/tasks.ts";
import { routingFeature } from "./features/routing/feature.ts";
import { schedulesFeature } from "./features/schedules/feature.ts";
import { skillsFeature } from "./features/skills/feature.ts";
import { statusFeature } from "./features/status/feature.ts";
import { teamFeature } from "./features/team/feature.ts";
import { thinkingFeature } from "./features/thinking/feature.ts";
import { usageFeature } from "./features/usage/feature.ts";
import { workspaceFeature } from "./features/workspace/feature.ts";
import { Calendar } from "./lib/time.ts";
import { ModelCalls } from "./pi/calls.ts";
import { Engine } from "./pi/engine.ts";
import type { Queue } from "./store/backend.ts";

export interface App {
  core: Core;
  team: Team;
  archive: Archive;
  commands: Commands;
  service: Service;
}

/** Builds everything and starts nothing. `effort` stands in for every agent's own, in this process. */
export async function buildApp(base: Base, surface: Surface, effort?: string): Promise<App> {
  const { config, secrets, models, backend } = base;
  const queues = { turns: backend.queue("turns"), tasks: backend.queue("tasks") };
  const core = buildCore(base, surface, queues.turns);
  const team = new Team(core.store, core.signals);
  await team.seed(config);

  const ledger = new Ledger(core);
  const calls = new ModelCalls(models, ledger, secrets);
  const engine = new Engine(config, models, calls);
  const routes = new Routes(core);
  const chooser = new ModelChooser({ core, team, models, routes, effort });
  const tuner = new Tuner(config, models);
  const cards = new Cards(core);
  const tasks = new Tasks(core, queues.tasks);
  const skills = new SkillLibrary(config.dataDir);

  const features: Feature[] = [];
  const stopWork = stopper(core, features);
  const archive = new Archive(core, team, stopWork);
  // The order is that of their say in a turn: whether it may run, what it answers, on which tier, and who speaks.
  features.push(
    teamFeature({ core, team, tuner, skills }, archive),
    usageFeature({ core, team, models, chooser, ledger }),
    holdsFeature(core, cards),
    questionsFeature(core, cards),
    routingFeature({ core, team, models, tuner, routes, cards }),
    groupsFeature(core, team),
    thinkingFeature({ core, team, models, chooser, tuner }),
    conversationFeature({ core, cards, engine, chooser, stopWork }),
    statusFeature({ core, team, chooser, cards, tasks }),
    handoffsFeature(core, team),
    delegationFeature({ core, engine, tasks, queue: queues.tasks }),
    memoryFeature(core),
    schedulesFeature(core),
    skillsFeature(core, team, skills),
    filesFeature(core),
    workspaceFeature(core),
    mcpFeature(core),
    ...config.plugins.map(pluginFeature),
  );

  const planner = new Planner(core, new Judge({ ...core, models, calls }), features);
  const runner = new Runner({ core, engine, chooser, planner, features }, queues.turns);
  return { core, team, archive, commands: new Commands(core, features), service: new Service(core, runner, features) };
}

function buildCore({ config, secrets, log, clock, timers, backend }: Base, surface: Surface, queue: Queue): Core {
  const { store, signals } = backend;
  const calendar = new Calendar(config.timeZone);
  const conversations = new Conversations(store, surface.name);
  const inbox = new Inbox(store, queue);
  const outbox = new Outbox(store, signals, secrets, surface);
  const turns = new Turns(store, inbox, signals, clock);
  const alerts = new Alerts({ surface, conversations, outbox, calendar, clock });
  const sessions = new Sessions(store);
  return {
    config,
    log,
    clock,
    timers,
    calendar,
    secrets,
    store,
    signals,
    surface,
    conversations,
    inbox,
    turns,
    sessions,
    outbox,
    alerts,
  };
}
