import { setTimeout as sleep } from "node:timers/promises";
import {
  CACHE_WARMING_MAX_AGE_MS,
  CACHE_WARMING_MAX_IDLE_AGE_MS,
  evaluateCacheWarming,
  getCacheWarmingDelayMs,
  getCacheWarmingRequestOptions,
  getPromptCacheTtlMs,
  isCacheWarmingReplayable,
} from "@earendil-works/pi-ai";
import type { Reply, Request } from "./request.ts";

/** Sends a request again for one token, just before its cache entry expires, while Pi reckons that this pays. */
export class Warming {
  /** The run has ended, and the next request may never come. */
  idle = false;
  readonly #control = new AbortController();

  async keep(
    request: Request,
    tokens: number,
    send: (request: Request, signal: AbortSignal) => Promise<Reply>,
  ): Promise<void> {
    const { model, options } = request;
    const { signal } = this.#control;
    const lifetime = getPromptCacheTtlMs(model, options) ?? 0;
    const gap = getCacheWarmingDelayMs(lifetime);
    if (gap === undefined || !isCacheWarmingReplayable(model, options)) return;
    const refresh = { ...request, options: getCacheWarmingRequestOptions(options, signal), onText: undefined };
    const began = Date.now();
    for (let last = began; ; ) {
      await sleep(Math.max(0, last + gap - Date.now()), undefined, { signal, ref: false });
      const now = Date.now();
      const pays = evaluateCacheWarming(model, tokens, this.idle ? "idle" : "streaming").action === "warm";
      const longest = this.idle ? CACHE_WARMING_MAX_IDLE_AGE_MS : CACHE_WARMING_MAX_AGE_MS;
      // After the machine has slept, the entry is gone and a refresh would be a write at the full price.
      if (!pays || now - began > longest || now - last > lifetime) return;
      last = now;
      if ((await send(refresh, signal)).failure) return;
    }
  }

  end(): void {
    this.#control.abort();
  }
}
