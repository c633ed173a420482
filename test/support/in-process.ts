import { Writable } from "node:stream";
import type { Base } from "../../src/base.ts";
import type { Watched } from "../../src/cli/operations/monitor.ts";
import { runBot } from "../../src/cli/run-bot.ts";
import type { Config } from "../../src/config/schema.ts";
import { logLines } from "./command.ts";
import type { MovableTime } from "./time.ts";

/** What `roundtable start` runs, in the test's own process and on the test's time. */
export class InProcessBot {
  running = true;
  /** The log, and at its end the error that ended the bot, if one did. */
  output = "";
  readonly #stop = Promise.withResolvers<void>();
  readonly #ended: Promise<void>;
  /** What the bot is built on, once its database is open. */
  base?: Base;
  #watched?: Watched;

  /** `load` gives the config, afresh for each restart. */
  constructor(load: () => Config, time: MovableTime) {
    const logTo = new Writable({
      write: (line, _, done) => {
        this.output += line;
        done();
      },
    });
    const watch = async (base: Base, watched: Watched) => {
      this.base = base;
      this.#watched = watched;
    };
    const run = async (config: Config): Promise<void> => {
      const restart = Promise.withResolvers<"restart">();
      const end = Promise.race([this.#stop.promise, restart.promise]);
      const host = { logTo, clock: time.now, timers: time, watch, restart: () => restart.resolve("restart") };
      await runBot(
        config,
        end.then(() => {}),
        host,
      );
      if ((await Promise.race([this.#stop.promise, end])) !== "restart") return;
      time.cancelAll();
      await run(load());
    };
    this.#ended = run(load()).finally(() => {
      this.running = false;
      // The end of a process would take them along.
      time.cancelAll();
    });
    this.#ended.catch((error) => {
      this.output += `${error?.stack}\n`;
    });
  }

  get logs() {
    return logLines(this.output);
  }

  get hooks() {
    return this.#watched?.hooks?.();
  }

  get ready(): boolean {
    return this.#watched?.checks.ready() ?? false;
  }

  async isIdle(): Promise<boolean> {
    return (await this.#watched?.isIdle?.()) ?? false;
  }

  /** Rejects if the bot had ended with an error. */
  stop(): Promise<void> {
    this.#stop.resolve();
    return this.#ended;
  }
}
