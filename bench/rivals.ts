// Roundtable and the bare bot, each on a stage of its own, behind one interface.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Channel } from "../src/testing/index.ts";
import type { Stage, StageOptions } from "../test/support/stage.ts";
import { onStage } from "./measure.ts";

const BARE_BOT = fileURLToPath(new URL("bare-bot.js", import.meta.url));
/** From a bot's login to the first message that it gets. */
const FIRST_MESSAGE_AFTER_MS = 50;

export class Rival {
  readonly stage: Stage;
  readonly #channel: Channel;
  readonly #spawn: () => ChildProcess;
  #child?: ChildProcess;
  #answered = (_at: number) => {};

  constructor(stage: Stage, launch: () => ChildProcess) {
    this.stage = stage;
    this.#channel = stage.entry;
    this.#spawn = launch;
    stage.discord.onMessage(({ content }) => content.startsWith("Done.") && this.#answered(performance.now()));
  }

  get pid(): number {
    return this.#child.pid;
  }

  /** Gives the milliseconds to its first reply. */
  async start(): Promise<number> {
    const { counts } = this.stage.discord.gateway;
    const [logins, began] = [counts.identifies, performance.now()];
    this.#child = this.#spawn();
    while (counts.identifies === logins) {
      if (this.#child.exitCode !== null) throw new Error("A bot exited before it logged in.");
      await sleep(1);
    }
    await sleep(FIRST_MESSAGE_AFTER_MS);
    return performance.now() - began + (await this.ask());
  }

  /** Gives the milliseconds to the reply. */
  ask(): Promise<number> {
    const began = performance.now();
    return new Promise((resolve) => {
      this.#answered = (at) => resolve(at - began);
      this.stage.discord.owner.say(this.#channel, "What is the next step?");
    });
  }

  async stop(): Promise<void> {
    if (this.#child?.kill()) await once(this.#child, "exit");
  }
}

export function withRivals<T>(options: StageOptions, work: (bare: Rival, ours: Rival) => Promise<T>): Promise<T> {
  return onStage(options, (one) =>
    onStage(options, async (other) => {
      // Those starts have made the channels.
      await Promise.all([one.stop(), other.stop()]);
      const { discord, project } = one;
      const env = { HOME: project.home, PI_OFFLINE: "1" };
      const args = [BARE_BOT, discord.apiUrl, discord.token];
      const bare = new Rival(one, () => spawn(process.execPath, args, { cwd: project.dir, env, stdio: "inherit" }));
      const ours = new Rival(other, () => other.spawnBot().child);
      return work(bare, ours).finally(() => bare.stop());
    }),
  );
}
