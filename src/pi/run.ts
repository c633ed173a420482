import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Assignment, Ending, ImageFile, Opening } from "./assignment.ts";
import { BatchRun } from "./batch-run.ts";
import { Dialogue, type DialogueParts } from "./dialogue.ts";
import { callsOf, isCutOff, type StoredImage, textPart } from "./messages.ts";
import { withPrivateCallsMarked } from "./private-calls.ts";

/**
 * One assignment's loop: run the open calls, ask the model, and repeat until it answers without any. All of its state is in
 * the transcript, so an assignment that was cut off resumes by running again.
 */
export class Run {
  readonly #parts: DialogueParts;
  readonly #assignment: Assignment;
  readonly #dialogue: Dialogue;

  constructor(parts: DialogueParts, assignment: Assignment) {
    this.#parts = parts;
    this.#assignment = assignment;
    this.#dialogue = new Dialogue(parts, assignment);
  }

  async toEnd(opening: (window: number) => Promise<Opening>): Promise<Ending> {
    const { transcript, signal, privateTexts, steer, maxRounds } = this.#assignment;
    await this.#runCalls();
    let ending = this.#ending();
    if (ending) return ending;

    if (!transcript.opened) await this.#addMessage(await opening(this.#dialogue.window));
    this.#dialogue.confide((await privateTexts?.()) ?? []);
    while (!ending) {
      signal.throwIfAborted();
      await steer?.(this.#dialogue.window, (messages) => this.#addMessage(messages, { steers: true }));
      const answer = await this.#dialogue.next();
      if ("kind" in answer) return transcript.answers().length >= maxRounds ? { kind: "too many rounds" } : answer;
      transcript.manager.appendMessage(await withPrivateCallsMarked(answer, this.#assignment));
      await this.#runCalls();
      ending = this.#ending();
    }
    // The answer stands even if the compaction after it is refused or cut off.
    await this.#dialogue.compactIfDue(ending.kind === "answered").catch(() => {});
    return ending;
  }

  #stored(images: ImageFile[] = []): Promise<StoredImage[]> {
    const stored = async (image: ImageFile): Promise<StoredImage> => {
      const file = await stat(join(this.#parts.config.dataDir, image.path)).catch(() => undefined);
      return { ...image, type: "image", data: "", bytes: file?.size ?? 0 };
    };
    return Promise.all(images.map(stored));
  }

  async #addMessage({ text, images, continues }: Opening, { steers = false } = {}): Promise<void> {
    const marks = { ...(steers && { steers }), ...(continues && { continues }) };
    const content = [textPart(text), ...(await this.#stored(images))];
    this.#assignment.signal.throwIfAborted();
    this.#assignment.transcript.manager.appendMessage({ role: "user", content, timestamp: Date.now(), ...marks });
  }

  #runCalls(): Promise<void> {
    return new BatchRun(this.#assignment, this.#dialogue.window, (images) => this.#stored(images)).toEnd();
  }

  #ending(): Ending | undefined {
    const { transcript, maxRounds } = this.#assignment;
    const answers = transcript.answers();
    const last = answers.at(-1)?.message;
    const { calls, results } = transcript.batch();
    if (results.some(({ ends }) => ends)) return { kind: "ended by tool" };
    const repeated = results.findIndex(({ stuck }) => stuck);
    if (repeated >= 0)
      return { kind: "stuck", tool: calls[repeated]?.name ?? "", times: results[repeated]?.stuck ?? 0 };
    if (answers.length > maxRounds) return { kind: "too many rounds" };
    return last && callsOf(last).length === 0 ? { kind: "answered", truncated: isCutOff(last) } : undefined;
  }
}
