import type { Surface } from "./core/chat/surface.ts";
import { Commands } from "./core/commands.ts";
import { type Base, buildCore, type Core } from "./core/core.ts";
import type { Feature, FeatureModule } from "./core/feature.ts";
import { Hooks } from "./core/hooks.ts";
import type { RunSettings } from "./core/models/chooser.ts";
import { type App, Service } from "./core/service.ts";
import { Runner } from "./core/turn/runner.ts";

export type { App };

/** The only place that names a feature. Their order is that of their tools, questions, prompt sections and hooks. */
export function featureModules(): Promise<FeatureModule[]> {
  return Promise.all<FeatureModule>([
    import("./features/team/feature.ts"),
    import("./features/thinking/feature.ts"),
    import("./features/usage/feature.ts"),
    import("./features/holds/feature.ts"),
    import("./features/ask-user/feature.ts"),
    import("./features/routing/feature.ts"),
    import("./features/groups/feature.ts"),
    import("./features/control/feature.ts"),
    import("./features/status/feature.ts"),
    import("./features/handoffs/feature.ts"),
    import("./features/community/feature.ts"),
    import("./features/research/feature.ts"),
    import("./features/browser/feature.ts"),
    import("./features/projects/feature.ts"),
    import("./features/memory/feature.ts"),
    import("./features/history/feature.ts"),
    import("./features/knowledge/feature.ts"),
    import("./features/schedules/feature.ts"),
    import("./features/triggers/feature.ts"),
    import("./features/reload/feature.ts"),
    import("./features/settings/feature.ts"),
    import("./features/workspace/feature.ts"),
    import("./features/repositories/feature.ts"),
    import("./features/skills/feature.ts"),
    import("./features/attachments/feature.ts"),
    import("./features/voice/feature.ts"),
    import("./features/chart/feature.ts"),
    import("./features/images/feature.ts"),
    import("./features/undo/feature.ts"),
    import("./features/help/feature.ts"),
    import("./features/mcp/feature.ts"),
    import("./features/extensions/feature.ts"),
    import("./features/plugins/feature.ts"),
  ]);
}

/** Builds everything and starts nothing. */
export async function buildApp(base: Base, surface: Surface, settings?: RunSettings): Promise<App> {
  const core = buildCore(base, surface, settings);
  const [modules] = await Promise.all([featureModules(), core.team.seed(core.config)]);
  const features = modules.flatMap((module) => module.default(core));
  for (const feature of features) register(feature, core);
  const service = new Service(core, new Runner(core, features), features);
  return { core, commands: new Commands(core, features), hooks: new Hooks(features), service };
}

function register({ inputs, shell, cards = [], jobs = [], stopped, undone, redone }: Feature, core: Core): void {
  Object.assign(core.inputKinds, inputs);
  core.shell ??= shell;
  for (const kind of cards) core.cards.define(kind);
  for (const kind of jobs) core.jobs.define(kind);
  if (stopped) core.stops.listen(stopped);
  core.revisions.listen({ undone, redone });
}
