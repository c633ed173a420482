import type { Config } from "../../config/schema.ts";
import type { Level } from "../../lib/levels.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import type { Core } from "../core.ts";
import type { TaskTier } from "../judge/questions.ts";
import type { Sessions } from "../records/sessions.ts";

export const TIER_NAMES = ["simple", "standard", "complex"] as const satisfies TaskTier[];

export interface TierSetting {
  model: string;
  thinking?: Level;
}

export interface Route extends TierSetting {
  tier: TaskTier;
  source: "chat" | "config";
}

/** What /automodel has changed. It outranks the config, and a tier that is undefined follows the config again. */
export interface Overrides {
  on?: boolean;
  tiers?: Partial<Record<TaskTier, TierSetting>>;
}

export interface Routing {
  on: boolean;
  switchedBy: "chat" | "config";
  /** Smallest first. */
  routes: Route[];
}

/** With two tiers, standard means simple. */
export function routeFor({ routes }: Routing, tier: TaskTier): Route | undefined {
  return routes.find((route) => route.tier === tier) ?? (tier === "standard" ? routes[0] : undefined);
}

export function isComplete(routes: Route[]): boolean {
  return ["simple", "complex"].every((needed) => routes.some(({ tier }) => tier === needed));
}

function overridesIn(store: Store): Setting<Overrides> {
  return new Setting(store, "routing");
}

export async function storedRouting(config: Config, store: Store | undefined): Promise<Routing> {
  const { on, tiers } = (store && (await overridesIn(store).get())) ?? {};
  const routes = TIER_NAMES.flatMap((tier): Route[] => {
    const [chosen, configured] = [tiers?.[tier], config.routing?.[tier]];
    if (chosen) return [{ tier, ...chosen, source: "chat" }];
    return configured ? [{ tier, ...configured, source: "config" }] : [];
  });
  return { on: (on ?? true) && isComplete(routes), switchedBy: on === undefined ? "config" : "chat", routes };
}

/** The model tiers, and the tier that each conversation was given. */
export class Routes {
  readonly #config: Config;
  readonly #store: Store;
  readonly #sessions: Sessions;
  readonly #overrides: Setting<Overrides>;

  constructor({ config, store, sessions }: Core) {
    this.#sessions = sessions;
    this.#config = config;
    this.#store = store;
    this.#overrides = overridesIn(store);
  }

  current(): Promise<Routing> {
    return storedRouting(this.#config, this.#store);
  }

  change({ on, tiers }: Overrides): Promise<void> {
    return this.#store.exclusively("routing", async () => {
      const before = (await this.#overrides.get()) ?? {};
      await this.#overrides.set({ on: on ?? before.on, tiers: { ...before.tiers, ...tiers } });
    });
  }

  /** Puts a conversation on a tier, or with none on the default model. */
  async assign(conversation: string, tier: TaskTier | undefined): Promise<void> {
    const stored = this.#tierOf(conversation);
    if (tier || (await stored.get())) await stored.set(tier ?? null);
  }

  /** The routes that a conversation's next turn may run on: all of them while it has yet to be classed. */
  async possible(conversation: string): Promise<(Route | undefined)[]> {
    const { on, routes } = await this.current();
    if (!on) return [undefined];
    return (await this.isEmpty(conversation)) ? routes : [await this.of(conversation)];
  }

  async isEmpty(conversation: string): Promise<boolean> {
    return (await this.#sessions.live(conversation)).length === 0;
  }

  /** The route that a conversation runs on, while routing is on. */
  async of(conversation: string): Promise<Route | undefined> {
    const routing = await this.current();
    const tier = routing.on ? await this.#tierOf(conversation).get() : undefined;
    // In an empty conversation the tier is left over from before /roundtable new.
    return tier && !(await this.isEmpty(conversation)) ? routeFor(routing, tier) : undefined;
  }

  #tierOf(conversation: string): Setting<TaskTier | null> {
    return new Setting(this.#store, `tier/${conversation}`);
  }
}
