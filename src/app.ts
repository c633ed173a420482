import type { Base } from "./base.ts";
import { conversationFeature } from "./conversation/feature.ts";
import { delegationFeature } from "./delegation/feature.ts";
import { Tasks } from "./delegation/tasks.ts";
import { filesFeature } from "./files/feature.ts";
import { groupsFeature } from "./groups/feature.ts";
import { handoffsFeature } from "./handoffs/feature.ts";
import { holdsFeature } from "./holds/feature.ts";
import { Judge } from "./judge/judge.ts";
import { mcpFeature } from "./mcp/feature.ts";
import { memoryFeature } from "./memory/feature.ts";
import { ModelCalls } from "./pi/calls.ts";
import { Engine } from "./pi/engine.ts";
import { pluginFeature } from "./plugins/feature.ts";
import { questionsFeature } from "./questions/feature.ts";
import { routingFeature } from "./routing/feature.ts";
import { Routes } from "./routing/routes.ts";
import { Calendar } from "./runtime/time.ts";
import { schedulesFeature } from "./schedules/feature.ts";
import { skillsFeature } from "./skills/feature.ts";
import { SkillLibrary } from "./skills/library.ts";
import { statusFeature } from "./status/feature.ts";
import type { Queue } from "./store/backend.ts";
import { Archive } from "./team/archive.ts";
import { teamFeature } from "./team/feature.ts";
import { Team } from "./team/team.ts";
import { ModelChooser } from "./thinking/chooser.ts";
import { thinkingFeature } from "./thinking/feature.ts";
import { Tuner } from "./thinking/tuner.ts";
import { Alerts } from "./turns/alerts.ts";
import { Cards } from "./turns/cards.ts";
import { Commands } from "./turns/commands.ts";
import { Conversations } from "./turns/conversations.ts";
import type { Core } from "./turns/core.ts";
import type { Feature } from "./turns/feature.ts";
import { Inbox } from "./turns/inbox.ts";
import { Outbox } from "./turns/outbox.ts";
import { Planner } from "./turns/planner.ts";
import { Runner } from "./turns/runner.ts";
import { Service } from "./turns/service.ts";
import { Sessions } from "./turns/sessions.ts";
import { stopper } from "./turns/stop.ts";
import type { Surface } from "./turns/surface.ts";
import { Turns } from "./turns/turns.ts";
import { usageFeature } from "./usage/feature.ts";
import { Ledger } from "./usage/ledger.ts";
import { workspaceFeature } from "./workspace/feature.ts";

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

function buildCore({ config, secrets, log, clock, backend }: Base, surface: Surface, queue: Queue): Core {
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
