// The browser as the bot sees it. Playwright runs in a process of its own, so its memory goes when it ends, and no page
// can stall the bot. That process ends when its channel to the bot closes, and Chromium when its pipe to that one does.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { atMost, untilAborted } from "../async.ts";
import { routeTo } from "../net/addresses.ts";
import { dial } from "../net/dial.ts";
import { compileCacheEnv, minimalEnv, workerFile } from "../programs.ts";
import { MINUTE, SECOND } from "../time.ts";
import type { Cancel, Timers } from "../timers.ts";
import { type Dial, Gate } from "./gate.ts";
import type { Action, Methods, Rendered, Reply, Settings, Target, View } from "./protocol.ts";

const IDLE = 5 * MINUTE;

export interface TabWanted {
  key: string;
  signedIn: boolean;
  /** All that it may reach, in place of the web. */
  dial?: Dial;
}

interface Running {
  /** The web's, and one for each tab that has a `dial`. */
  gates: Map<string | undefined, Gate>;
  child: ChildProcess;
  waiting: Map<number, PromiseWithResolvers<unknown>>;
  ended: Promise<unknown>;
}

export class Browser {
  readonly #settings: Settings;
  readonly #allowRanges: readonly string[];
  readonly #timers: Timers;
  #running: Running | undefined;
  #cancelIdle: Cancel | undefined;
  #lastId = 0;

  constructor(settings: Settings, allowRanges: readonly string[], timers: Timers) {
    this.#allowRanges = allowRanges;
    this.#settings = settings;
    this.#timers = timers;
  }

  /** `room` is in characters. */
  async act(tab: TabWanted, action: Action, room: number, signal: AbortSignal): Promise<View> {
    // The gate would refuse it too, but Chromium does not pass on why.
    if ("url" in action && action.url && !tab.dial) await routeTo(new URL(action.url), this.#allowRanges);
    const id = { key: tab.key, signedIn: tab.signedIn, proxyPort: await this.#gateFor(tab).port };
    return this.#call("act", [id, action, room], signal).catch((error: unknown) => {
      // Otherwise the step would go on, and the conversation's next one would wait for it.
      if (signal.aborted) void this.closeTab(tab.key).catch(() => {});
      throw error;
    });
  }

  target({ key, signedIn }: TabWanted, ref: string, signal: AbortSignal): Promise<Target> {
    return this.#call("target", [{ key, signedIn }, ref], signal);
  }

  /** A page as its scripts make it, with no logins. */
  async render(url: string, signal: AbortSignal): Promise<Rendered> {
    return this.#call("render", [url, await this.#gateFor().port], signal);
  }

  async closeTab(key: string): Promise<void> {
    if (this.#running) await this.#call("closeTab", [key], new AbortController().signal);
  }

  #gateFor(tab?: TabWanted): Gate {
    this.#running ??= this.#start();
    const { gates } = this.#running;
    const [key, reach] = tab?.dial ? [tab.key, tab.dial] : [undefined, (url: URL) => dial(url, this.#allowRanges)];
    const gate = Object.assign(gates.get(key) ?? new Gate(reach), { dial: reach });
    gates.set(key, gate);
    return gate;
  }

  /** Starts the browser if need be. After an abort, the call itself goes on until its time is up. */
  async #call<Name extends keyof Methods>(
    method: Name,
    args: Parameters<Methods[Name]>,
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    this.#running ??= this.#start();
    const running = this.#running;
    const [id, reply] = [++this.#lastId, Promise.withResolvers<unknown>()];
    this.#cancelIdle?.();
    running.waiting.set(id, reply);
    running.child.send({ id, method, args }, (error) => error && reply.reject(error));
    const settled = reply.promise.finally(() => {
      running.waiting.delete(id);
      if (running.waiting.size === 0 && this.#running === running)
        this.#cancelIdle = this.#timers.after(IDLE, () => void this.close());
    });
    return (await untilAborted(settled, signal)) as Awaited<ReturnType<Methods[Name]>>;
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    this.#cancelIdle?.();
    if (!running) return;
    if (running.child.connected) running.child.disconnect();
    await atMost(3 * SECOND, running.ended);
    running.child.kill("SIGKILL");
  }

  #start(): Running {
    // Chromium keeps its profile, its caches and what it downloads there.
    const folder = mkdtempSync(join(tmpdir(), "roundtable-browser-"));
    const child = fork(workerFile("browser", import.meta.url), {
      execArgv: [],
      env: { ...minimalEnv(), ...compileCacheEnv(), HOME: folder, TMPDIR: folder },
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      // Ctrl+C reaches the whole process group, and the bot is to end this one in order.
      detached: true,
    });
    const waiting: Running["waiting"] = new Map();
    const gates: Running["gates"] = new Map();
    child.on("message", ({ id, result, error }: Reply) => {
      if (error === undefined) waiting.get(id)?.resolve(result);
      else waiting.get(id)?.reject(new Error(error));
    });
    const ended = once(child, "exit")
      .catch(() => {})
      .then(() => {
        if (this.#running?.child === child) this.#running = undefined;
        for (const { reject } of waiting.values())
          reject(new Error("The browser has ended, and its pages are closed. Open the page again."));
        for (const gate of gates.values()) gate.close();
        rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      })
      .catch(() => {});
    child.send(this.#settings, () => {});
    return { gates, child, waiting, ended };
  }
}
