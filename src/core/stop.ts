import type { Core } from "./core.ts";
import type { Feature, Stop } from "./feature.ts";

/** Resolves to whether a turn was running, and how much else was dropped. */
export type StopWork = (stop: Stop) => Promise<{ running: boolean; dropped: number }>;

export function stopper({ store, turns }: Core, features: Feature[]): StopWork {
  return (stop) =>
    store.transaction(async () => {
      const { running, dropped } = await turns.stop(stop);
      let total = dropped.length;
      for (const feature of features) total += (await feature.stopped?.(stop, dropped)) ?? 0;
      return { running, dropped: total };
    });
}
