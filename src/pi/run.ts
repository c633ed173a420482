import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { ToolCall } from "@earendil-works/pi-ai";
import { abridge } from "../lib/text/words.ts";
import type { Assignment, Ending, ImageFile, Opening } from "./assignment.ts";
import { requestAt } from "./batch.ts";
import { Dialogue, type DialogueParts } from "./dialogue.ts";
import { callsOf, isCutOff, noteOf, type ResultDetails, type StoredImage, textPart } from "./messages.ts";
import { needsSearch, searchTools, TOOL_SEARCH } from "./tool-search.ts";
import { OUTCOME_UNKNOWN } from "./tools.ts";
import { roomIn } from "./window.ts";

const NOT_RUN = "Not run: the turn ended before this call.";
const AFTER_SKIPPED = "This call was not run either.";
const WARNED_AT = 3;
const NEAR_THE_LIMIT = `You have ${WARNED_AT} rounds of tool calls left in this turn. Finish, or reach a good place to pause.`;
const AT_THE_LIMIT =
  "This turn has no tool calls left. Say briefly what is done and what remains. You will have tools again if you are asked to go on.";
const CUT_OFF = "Not run: your answer ran out of room, so the arguments may be cut short. Do it in smaller parts.";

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
      transcript.manager.appendMessage(answer);
      await this.#runCalls();
      ending = this.#ending();
    }
    // The answer stands even if the compaction after it is refused or cut off.
    await this.#dialogue.compactIfDue().catch(() => {});
    return ending;
  }

  #stored(images: ImageFile[] = []): Promise<StoredImage[]> {
    const stored = async (image: ImageFile): Promise<StoredImage> => {
      const file = await stat(join(this.#parts.config.dataDir, image.path)).catch(() => undefined);
      return { ...image, type: "image", data: "", bytes: file?.size ?? 0 };
    };
    return Promise.all(images.map(stored));
  }

  async #addMessage({ text, images }: Opening, marks: { steers?: true } = {}): Promise<void> {
    const content = [textPart(text), ...(await this.#stored(images))];
    this.#assignment.signal.throwIfAborted();
    this.#assignment.transcript.manager.appendMessage({ role: "user", content, timestamp: Date.now(), ...marks });
  }

  /** Gives each call of the newest answer that has no result yet its result, in order. */
  async #runCalls(): Promise<void> {
    const { transcript, signal } = this.#assignment;
    const { calls, results } = transcript.batch();
    for (const [index, call] of calls.entries()) {
      if (index < results.length) continue;
      try {
        await this.#runCall(call, index);
      } catch (error) {
        transcript.addResult(call, error === signal.reason ? NOT_RUN : OUTCOME_UNKNOWN, true);
        for (const later of calls.slice(index + 1)) transcript.addResult(later, NOT_RUN, true);
        throw error;
      }
    }
  }

  async #runCall(call: ToolCall, index: number): Promise<void> {
    const { transcript, tools, reader = "", signal, maxRounds, checkpoint, callTool } = this.#assignment;
    const { window } = this.#dialogue;
    const batch = transcript.batch();
    const answer = transcript.answers().at(-1)?.message;
    const warning = index === batch.calls.length - 1 ? warningAt(maxRounds - transcript.answers().length) : "";
    const add = (text: string, failed: boolean, details?: ResultDetails, images?: StoredImage[]): void =>
      transcript.addResult(call, text + warning, failed, details, images);
    signal.throwIfAborted();
    if (answer && isCutOff(answer)) return add(CUT_OFF, true);
    if (transcript.answers().length > maxRounds || batch.results.some(({ ends }) => ends)) return add(NOT_RUN, true);
    if (batch.results.some(({ skipped }) => skipped)) return add(AFTER_SKIPPED, true);
    if (call.name === TOOL_SEARCH && !tools.some(({ name }) => name === TOOL_SEARCH)) {
      const { text, found } = searchTools(tools, String(call.arguments.query ?? ""));
      return add(text, false, { found });
    }
    const { misfit, ...request } = requestAt(batch, index, tools);
    // The model may have called a tool without having seen its parameters.
    if (misfit) return add(misfit, true, needsSearch(tools, window) ? { found: [call.name] } : {});

    await checkpoint?.();
    const room = roomIn(window, batch.calls.length);
    const outcome = await callTool({ ...request, room });
    const details = {
      key: request.key,
      ...(outcome.ends && { ends: true }),
      ...(outcome.skipped && { skipped: true }),
      ...(outcome.private && { private: { reader, text: abridge(outcome.private, room) + warning } }),
    };
    const images = await this.#stored(outcome.images);
    add(abridge(outcome.text, room), outcome.failed === true, details, images);
  }

  #ending(): Ending | undefined {
    const { transcript, maxRounds } = this.#assignment;
    const answers = transcript.answers();
    const last = answers.at(-1)?.message;
    if (transcript.batch().results.some(({ ends }) => ends)) return { kind: "ended by tool" };
    if (answers.length > maxRounds) return { kind: "too many rounds" };
    return last && callsOf(last).length === 0 ? { kind: "answered", truncated: isCutOff(last) } : undefined;
  }
}

/** It goes with a round's last result. A message of its own would look to many models like the start of a new turn. */
function warningAt(roundsLeft: number): string {
  if (roundsLeft === 0) return `\n${noteOf(AT_THE_LIMIT)}`;
  return roundsLeft === WARNED_AT ? `\n${noteOf(NEAR_THE_LIMIT)}` : "";
}
