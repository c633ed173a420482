import type { Config } from "../../config/schema.ts";
import type { Level } from "../../lib/levels.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import type { Sessions } from "../records/sessions.ts";

export const TASK_SIZES = ["simple", "standard", "complex"] as const;

/** Config and commands call this a model tier. In the code, a tier is a person's rank. */
export type TaskSize = (typeof TASK_SIZES)[number];

export interface RouteSetting {
  model: string;
  thinking?: Level;
}

export interface Route extends RouteSetting {
  size: TaskSize;
  source: "chat" | "config";
}

/** What /automodel has changed. It outranks the config, and a tier that is undefined follows the config again. */
export interface Overrides {
  on?: boolean;
  tiers?: Partial<Record<TaskSize, RouteSetting>>;
}

export interface Routing {
  on: boolean;
  switchedBy: "chat" | "config";
  /** Smallest first. */
  routes: Route[];
}

/** With two tiers, standard means simple. */
export function routeFor({ routes }: Routing, size: TaskSize): Route | undefined {
  return routes.find((route) => route.size === size) ?? (size === "standard" ? routes[0] : undefined);
}

export function isComplete(routes: Route[]): boolean {
  return ["simple", "complex"].every((needed) => routes.some(({ size }) => size === needed));
}

function overridesIn(store: Store): Setting<Overrides> {
  return new Setting(store, "routing");
}

export async function storedRouting(config: Config, store: Store | undefined): Promise<Routing> {
  const { on, tiers } = (store && (await overridesIn(store).get())) ?? {};
  const routes = TASK_SIZES.flatMap((size): Route[] => {
    const [chosen, configured] = [tiers?.[size], config.routing?.[size]];
    if (chosen) return [{ size, ...chosen, source: "chat" }];
    return configured ? [{ size, ...configured, source: "config" }] : [];
  });
  // Tiers that only chat has completed are on by its doing, though nobody has switched them.
  const isChats = on !== undefined || (!config.routing && isComplete(routes));
  return { on: (on ?? true) && isComplete(routes), switchedBy: isChats ? "chat" : "config", routes };
}

/** The model tiers, and the tier that each conversation was given. */
export class Routes {
  readonly #config: Config;
  readonly #store: Store;
  readonly #sessions: Sessions;

  constructor(config: Config, store: Store, sessions: Sessions) {
    this.#sessions = sessions;
    this.#config = config;
    this.#store = store;
  }

  current(): Promise<Routing> {
    return storedRouting(this.#config, this.#store);
  }

  change({ on, tiers }: Overrides): Promise<void> {
    return this.#store.exclusively("routing", async () => {
      const before = (await overridesIn(this.#store).get()) ?? {};
      await overridesIn(this.#store).set({ on: on ?? before.on, tiers: { ...before.tiers, ...tiers } });
    });
  }

  /** Puts a conversation on a size, or with none on the default model. */
  async assign(conversation: string, size?: TaskSize): Promise<undefined> {
    const stored = this.#sizeOf(conversation);
    if (size || (await stored.get())) await stored.set(size ?? null);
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
    const size = routing.on ? await this.#sizeOf(conversation).get() : undefined;
    // In an empty conversation the tier is left over from before /roundtable new.
    return size && !(await this.isEmpty(conversation)) ? routeFor(routing, size) : undefined;
  }

  #sizeOf(conversation: string): Setting<TaskSize | null> {
    return new Setting(this.#store, `tier/${conversation}`);
  }
}
