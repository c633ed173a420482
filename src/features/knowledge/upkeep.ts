// The knowledge base's background work, in a process that leads a surface.
import type { Core } from "../../core/core.ts";
import { Loops } from "../../lib/loops.ts";
import type { Meaning } from "./meaning.ts";
import { Sync } from "./sync.ts";

export class Upkeep {
  readonly #closing = new AbortController();
  readonly #sync: Sync;
  readonly #loops: Loops;

  constructor(core: Core<"models">, meaning: Meaning | undefined) {
    const { signal } = this.#closing;
    this.#sync = new Sync(core, signal);
    // Each has a loop of its own, so that a slow embedding server keeps no file waiting.
    this.#loops = new Loops(
      core.log,
      (job) => (job === "files" ? this.#takeUpFiles() : (meaning?.catchUp(signal) ?? Promise.resolve())),
      core.timers,
    );
  }

  wake(): void {
    if (this.#sync.isWriter) this.#loops.wake("files");
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#loops.close();
    this.#sync.close();
  }

  async #takeUpFiles(): Promise<void> {
    const isLeft = await this.#sync.round();
    this.#loops.wake("vectors");
    if (isLeft) this.#loops.wake("files");
  }
}
