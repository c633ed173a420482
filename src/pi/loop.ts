import { runOpenCalls } from "./batch-run.ts";
import type { Dialogue } from "./dialogue.ts";
import { storedImages } from "./images.ts";
import { callsOf, isCutOff, textPart } from "./messages.ts";
import { withPrivateCallsMarked } from "./private-calls.ts";
import type { Ending, Opening, RunOptions } from "./run-options.ts";

/**
 * The agent's loop: run the open calls, ask the model, and repeat until it answers without any. All of its state is in the
 * transcript, so a loop that was cut off resumes by running again.
 */
export async function runLoop(dialogue: Dialogue, options: RunOptions, dataDir: string): Promise<Ending> {
  const { transcript, signal, opening, privateTexts, steer, maxRounds } = options;

  async function addMessage({ text, images, continues }: Opening, steers = false): Promise<void> {
    const marks = { ...(steers && { steers }), ...(continues && { continues }) };
    const content = [textPart(text), ...(await storedImages(dataDir, images))];
    signal.throwIfAborted();
    transcript.manager.appendMessage({ role: "user", content, timestamp: Date.now(), ...marks });
  }

  async function runCalls(): Promise<Ending | undefined> {
    await runOpenCalls({ ...options, window: dialogue.window, dataDir });
    return endingOf(options);
  }

  let ending = await runCalls();
  if (ending) return ending;
  if (!transcript.opened) await addMessage(await opening(dialogue.window));
  dialogue.addPrivateTexts((await privateTexts?.()) ?? []);
  while (!ending) {
    signal.throwIfAborted();
    await steer?.(dialogue.window, (messages) => addMessage(messages, true));
    const answer = await dialogue.next();
    if ("kind" in answer) return transcript.answers().length >= maxRounds ? { kind: "too many rounds" } : answer;
    transcript.manager.appendMessage(await withPrivateCallsMarked(answer, options));
    ending = await runCalls();
  }
  // The answer stands even if the compaction after it is refused or cut off.
  await dialogue.compactIfDue(ending.kind === "answered").catch(() => {});
  return ending;
}

function endingOf({ transcript, maxRounds }: RunOptions): Ending | undefined {
  const answers = transcript.answers();
  const last = answers.at(-1)?.message;
  const { calls, results } = transcript.batch();
  if (results.some(({ ends }) => ends)) return { kind: "ended by tool" };
  const repeated = results.findIndex(({ stuck }) => stuck);
  if (repeated >= 0) return { kind: "stuck", tool: calls[repeated]?.name ?? "", times: results[repeated]?.stuck ?? 0 };
  if (answers.length > maxRounds) return { kind: "too many rounds" };
  return last && callsOf(last).length === 0 ? { kind: "answered", truncated: isCutOff(last) } : undefined;
}
