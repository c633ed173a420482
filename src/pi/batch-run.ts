import type { ToolCall } from "@earendil-works/pi-ai";
import { explain } from "../lib/problem.ts";
import { readArguments } from "./arguments.ts";
import { storedImages } from "./images.ts";
import { isCutOff, noteOf, type ResultDetails, type StoredImage } from "./messages.ts";
import { endedAtRepeat, fingerprintOf, timesSeen, WARNED_AT_REPEAT } from "./repeats.ts";
import type { RunOptions } from "./run-options.ts";
import { howToCall, needsSearch, SEARCH_TOOL, searchTools, TOOL_CALL, TOOL_SEARCH, unwrapped } from "./tool-search.ts";
import { OUTCOME_UNKNOWN, type ToolRequest } from "./tools.ts";
import { roomIn } from "./window.ts";

const MOST_AT_ONCE = 8;
const NOT_RUN = "Not run: the turn ended before this call.";
const AFTER_SKIPPED = "This call was not run either.";
const CUT_OFF = "Not run: your answer ran out of room, so the arguments may be cut short. Do it in smaller parts.";
const WARNED_AT = 3;
const NEAR_THE_LIMIT = `You have ${WARNED_AT} rounds of tool calls left in this turn. Finish, or reach a good place to pause.`;
const AT_THE_LIMIT =
  "This turn has no tool calls left. Say briefly what is done and what remains. You will have tools again if you are asked to go on.";

type Run = RunOptions & { window: number; dataDir: string };

/** A call's result, before it is in the transcript. */
interface Result {
  text: string;
  failed: boolean;
  details?: ResultDetails;
  images?: StoredImage[];
  /** The call was not made, so it is no repeat of another. */
  unmade?: boolean;
}

/** Gives each call of the newest answer that has no result yet its result, in order. Neighbours that only read overlap. */
export async function runOpenCalls(run: Run): Promise<void> {
  const { transcript, signal } = run;
  const open = (): ToolCall[] => {
    const { calls, results } = transcript.batch();
    return calls.slice(results.length);
  };
  for (let calls = open(); calls.length > 0; calls = open()) {
    // Nothing may outlast the batch, so a failure waits for the calls beside it.
    const settled = await Promise.allSettled(
      await beginCalls(
        run,
        calls.map((call) => unwrapped(call, run.tools)),
      ),
    );
    const failure = settled.find((each) => each.status === "rejected");
    for (const [index, call] of calls.entries()) {
      const each = settled[index];
      if (each?.status === "fulfilled") addResult(run, call, each.value);
      else if (failure)
        transcript.addResult(call, each && each.reason !== signal.reason ? OUTCOME_UNKNOWN : NOT_RUN, true);
    }
    if (failure) throw failure.reason;
  }
}

/**
 * Begins the first call, and if it only reads, those that follow and do likewise. Each begins only once the one before
 * is running. So a hold or a steering message still keeps all later calls from running.
 */
async function beginCalls(run: Run, calls: ToolCall[]): Promise<Promise<Result>[]> {
  const first = run.transcript.batch().results.length;
  const begun: Promise<Result>[] = [];
  for (const [offset, call] of calls.slice(0, MOST_AT_ONCE).entries()) {
    const onlyReads = run.tools.some(({ name, readOnly }) => name === call.name && readOnly);
    if (offset > 0 && !onlyReads) break;
    const running = Promise.withResolvers<boolean>();
    const beside = offset > 0 ? Promise.allSettled(begun) : undefined;
    const result = makeCall(run, call, first + offset, { beside, onRunning: () => running.resolve(true) });
    begun.push(result);
    const mayGoOn = result.then(
      ({ details, unmade }) => !unmade && !details?.ends,
      () => false,
    );
    if (!(await Promise.race([running.promise, mayGoOn])) || !onlyReads) break;
  }
  return begun;
}

async function makeCall(
  run: Run,
  call: ToolCall,
  index: number,
  overlap: Pick<ToolRequest, "beside" | "onRunning">,
): Promise<Result> {
  const { transcript, tools, reader = "", signal, maxRounds, checkpoint, callTool } = run;
  const batch = transcript.batch();
  const answers = transcript.answers();
  const answer = answers.at(-1)?.message;
  signal.throwIfAborted();
  if (answers.length > maxRounds || batch.results.some(({ ends, stuck }) => ends || stuck))
    return { text: NOT_RUN, failed: true, unmade: true };
  if (answer && isCutOff(answer)) return { text: CUT_OFF, failed: true };
  if (batch.results.some(({ skipped }) => skipped)) return { text: AFTER_SKIPPED, failed: true, unmade: true };
  if (call.name === TOOL_SEARCH && !tools.some(({ name }) => name === TOOL_SEARCH)) return searchFor(run, call);

  if (call.name === TOOL_CALL && !tools.some(({ name }) => name === TOOL_CALL))
    return { text: `Nothing ran: ${TOOL_CALL} needs a tool's name, and its arguments as JSON.`, failed: true };

  await checkpoint?.();
  const room = roomIn(run.window, batch.calls.length);
  const key = `${batch.answer}.${index}`;
  const followsFailure = batch.results.some(({ failed }) => failed);
  const later = batch.calls.slice(index + 1).map((each) => unwrapped(each, tools));
  const outcome = await callTool({ call, ...overlap, key, room, followsFailure, later });
  const help = outcome.misfit && howToCall(tools, run.window, call.name);
  const helped = (text: string): string => (help ? `${text}\n${help}` : text);
  const details: ResultDetails = {
    key,
    ...(outcome.misfit && needsSearch(tools, run.window) && { found: [call.name] }),
    ...(outcome.ends && { ends: true }),
    ...(outcome.skipped && { skipped: true }),
    ...(outcome.waiting && { waiting: true }),
    ...(outcome.reminder && { reminder: outcome.reminder }),
    ...(outcome.private && { private: { reader, text: helped(outcome.private) } }),
    ...(!outcome.misfit && tools.some(({ name, readOnly }) => name === call.name && !readOnly) && { mayChange: true }),
  };
  const images = await storedImages(run.dataDir, outcome.images);
  return {
    text: helped(outcome.text),
    failed: outcome.failed === true,
    details,
    images,
    unmade: outcome.skipped,
  };
}

function searchFor(run: Run, call: ToolCall): Result {
  try {
    const { query } = readArguments(call, SEARCH_TOOL) as { query: string };
    const { text, found } = searchTools(run.tools, run.window, query);
    return { text, failed: false, details: { found } };
  } catch (error) {
    return { text: explain(error), failed: true };
  }
}

/** The bot's notes go with a result. A message of their own would look to many models like the start of a new turn. */
function addResult(run: Run, call: ToolCall, { text, failed, details, images = [], unmade }: Result): void {
  const { transcript, maxRounds } = run;
  const { calls, results } = transcript.batch();
  const whole = [text, details?.private?.text, images.map(({ bytes }) => bytes)];
  const fingerprint = unmade || details?.waiting ? undefined : fingerprintOf(call, whole);
  const times = fingerprint ? timesSeen(transcript.ofThisTurn(), fingerprint) + 1 : 0;
  // A turn is ended only after the model has had a warning to read, which those of this batch have not been.
  const timesRead = times - 1 - results.filter((each) => each.fingerprint === fingerprint).length;
  const stuck = times >= endedAtRepeat(text, details) && timesRead >= WARNED_AT_REPEAT;
  const notes = [
    times >= WARNED_AT_REPEAT && repeatWarning(times, stuck),
    results.length === calls.length - 1 && roundsWarning(maxRounds - transcript.answers().length),
  ].flatMap((note) => (note ? `\n${noteOf(note)}` : []));
  const noted = (result: string): string => result + notes.join("");
  const stored = {
    ...details,
    ...(details?.private && { private: { ...details.private, text: noted(details.private.text) } }),
    ...(fingerprint && { fingerprint }),
    ...(stuck && { stuck: times }),
  };
  transcript.addResult(call, noted(text), failed, stored, images);
}

function repeatWarning(times: number, stuck: boolean): string {
  const fact = `You have made this same call ${times} times, with the same result.`;
  return stuck
    ? `${fact} The turn was ended for that.`
    : `${fact} Do not repeat it: use the result, try another way, or say what is in the way. Repeating it will end the turn.`;
}

function roundsWarning(roundsLeft: number): string | undefined {
  if (roundsLeft === 0) return AT_THE_LIMIT;
  return roundsLeft === WARNED_AT ? NEAR_THE_LIMIT : undefined;
}
