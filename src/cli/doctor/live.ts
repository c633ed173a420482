import type { Config } from "../../config/schema.ts";
import { consult } from "../../core/judge/consult.ts";
import { judgeInForce } from "../../core/judge/model.ts";
import { type Chosen, otherChatModels } from "../../core/models/checks.ts";
import { LEVEL_QUESTION } from "../../core/models/level-question.ts";
import { type Check, check } from "../../lib/check.ts";
import { UNMETERED } from "../../lib/meter.ts";
import { explain, Problem } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { brief, count } from "../../lib/text/words.ts";
import { MINUTE } from "../../lib/time.ts";
import { ModelCalls } from "../../pi/calls.ts";
import { Engine } from "../../pi/engine.ts";
import type { ModelInfo, Models } from "../../pi/models.ts";
import { Transcript } from "../../pi/transcript.ts";
import type { Store } from "../../store/store.ts";

const PATIENCE = 2 * MINUTE;
/** A call takes a few tokens, and a model that rambles instead would take minutes on a CPU. */
const ROOM_TO_CALL = 512;
const ROOM_TO_THINK = 2048;
const LONGEST_ERROR = 300;
/** Only an everyday tool is declared in a small window. */
const PING = {
  name: "ping",
  description: "Shows that tools work.",
  schema: { type: "object", properties: {} },
  everyday: true,
};

/** One tiny call to each model in use. They are not in the ledger. Returns whether the judge answered. */
export async function* liveChecks(
  config: Config,
  models: Models,
  chosen: Chosen,
  secrets: Secrets,
  store: Store | undefined,
): AsyncGenerator<Check, boolean> {
  const calls = new ModelCalls(models, UNMETERED, secrets);
  const once = { ...config, pi: { ...config.pi, cacheWarming: "off" as const, retry: { enabled: false } } };
  const engine = new Engine(once, models, calls);
  const refs = new Set([config.model, ...otherChatModels(config, chosen).map(({ ref }) => ref)]);
  for (const model of [...refs].flatMap((ref) => models.usable(ref) ?? [])) {
    yield await check(`live ${model.ref}`, () => timed("called a tool", () => askForToolCall(engine, model)));
  }
  if (!models.canJudge(chosen.judge)) return false;
  const billing = { purpose: "judge" as const, agent: "" };
  const call = { ...(await judgeInForce(config, store)), timeoutMs: config.judge.timeoutMs, billing };
  const answered = `answered in its format, within the limit of ${config.judge.timeoutMs} ms,`;
  const greeting = { message: "Good morning!", questions: [LEVEL_QUESTION] };
  const probe = await check(`live judge ${chosen.judge}`, () =>
    timed(answered, () => consult({ models, calls, secrets }, call, greeting).catch(blameJudge)),
  );
  yield probe;
  return probe.ok;
}

function blameJudge(cause: unknown): never {
  throw new Problem(
    `${brief(explain(cause), LONGEST_ERROR).replace(/\.$/, "")}.`,
    "Check its login and endpoint, raise judge.timeoutMs if it is only slow, or choose another judge.model.",
  );
}

async function timed(success: string, work: () => Promise<unknown>): Promise<string> {
  const began = performance.now();
  const elapsed = (): string => `${Math.round(performance.now() - began)} ms`;
  try {
    await work();
    return `${success} in ${elapsed()}`;
  } catch (error) {
    throw error instanceof Problem ? new Problem(`after ${elapsed()}, ${error.message}`, error.fix) : error;
  }
}

async function askForToolCall(engine: Engine, model: ModelInfo): Promise<void> {
  const effort = model.fit("off");
  const maxTokens = effort === "off" ? ROOM_TO_CALL : ROOM_TO_THINK;
  const signal = AbortSignal.timeout(PATIENCE);
  const run = engine.run(
    {
      transcript: new Transcript(crypto.randomUUID()),
      model: model.ref,
      effort,
      maxTokens,
      prompt: "This is a test of tool calling.",
      opening: async () => ({ text: "Call the ping tool now.", images: [] }),
      tools: [PING],
      maxRounds: 1,
      signal,
      callTool: async () => ({ text: "pong", ends: true }),
    },
    { purpose: "agent", agent: "" },
  );
  const ending = await run.catch((error: unknown) => {
    if (!signal.aborted) throw error;
    throw new Problem(
      "it had neither called the tool nor finished its answer.",
      "If the model was still loading, try again. Otherwise choose a faster one that can call tools.",
    );
  });
  if (ending.kind === "failed") {
    throw new Problem(
      brief(ending.error, LONGEST_ERROR),
      "Check the login and the endpoint. A sign-in that has expired is renewed by roundtable start.",
    );
  }
  if (ending.kind !== "ended by tool") {
    throw new Problem(
      `it answered, but did not call the tool within ${count(maxTokens, "token")}.`,
      "Agents need a model that can call tools. Choose another.",
    );
  }
}
