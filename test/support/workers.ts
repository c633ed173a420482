import type { TestContext } from "vitest";
import type { ModelRequest, ModelScript } from "../../src/testing/index.ts";
import type { Command } from "./command.ts";
import { code, type Stage, startStage } from "./stage.ts";

/** A dead or paused worker's conversation has to move within 20 s. The rest is room for a busy machine. */
export const TAKEOVER_MS = 45_000;

/** Requests show which process made them: a worker's agents use the model `second`, and its research `third`. */
export const byWorker = ({ model }: ModelRequest) => model === "second" || model === "third";

/** Starts the bot on Postgres, and one worker. */
export async function startWithWorker(context: TestContext, url: string, config: object = {}) {
  const stage = await startStage(context, {
    child: true,
    config: {
      database: { url },
      model: code('env("AGENTS_MODEL") || "scripted/main"'),
      delegation: { model: code('env("RESEARCH_MODEL") || "scripted/worker"') },
      ...config,
    },
  });
  return { stage, worker: await startWorker(stage) };
}

export async function startWorker(stage: Stage, env: NodeJS.ProcessEnv = {}): Promise<Command> {
  const worker = stage.spawn(["worker"], { AGENTS_MODEL: "scripted/second", RESEARCH_MODEL: "scripted/third", ...env });
  await stage.until("the worker to be ready", () => worker.ready);
  return worker;
}

/**
 * Any process may take a turn, so this says `text` again until a worker does. That turn gets `reply`, and every later
 * request is played by `then`.
 */
export async function sayToWorker(stage: Stage, text: string, reply: ReturnType<ModelScript>, then: ModelScript) {
  let taken: ModelRequest | undefined;
  let passOver = "";
  stage.agent = (request) => {
    if (taken) return then(request);
    if (!byWorker(request)) return passOver;
    taken = request;
    return reply;
  };
  for (;;) {
    // Only its own answer may start the next try: the leader keeps a conversation for as long as a message waits.
    passOver = `The leader took ${stage.discord.owner.say(stage.entry, text).id}.`;
    const passedOver = () => stage.posts().some(({ content }) => content.startsWith(passOver));
    await stage.until("a process to take the turn", () => taken || passedOver());
    if (taken) return taken;
  }
}
