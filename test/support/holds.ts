import { existsSync, readFileSync } from "node:fs";
import type { Message, ModelRequest, Person } from "../../src/testing/index.ts";
import { obedient, order } from "./orders.ts";
import type { Stage } from "./stage.ts";

export const bash = (command: string) => ({ name: "bash", args: { command } });

/** A command that is held, and that leaves `mark` behind each time it runs. */
export const risky = (mark: string) => bash(`rm -f old.txt; echo ${mark} >> runs; echo did ${mark}`);

export const judgeSays = (answer: string, confidence = 0.95) =>
  JSON.stringify({ thinking: { level: "low", confidence: 0.9 }, goAhead: { answer, confidence } });

export const judgeDown = () => ({ error: { status: 400, message: "The judge is down." } });

const NUMBERED = "Heard, at request";

const acknowledge = ({ body }: ModelRequest) => `${NUMBERED} ${body.messages.length}.`;

/** An `obedient` agent that repeats nothing: it answers results, like all else, in words of its own. */
export const discreet = obedient(acknowledge, acknowledge);

/** The marks of the risky commands that have run. */
export function runs(stage: Stage): string[] {
  const path = stage.project.path("data/work/runs");
  return existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];
}

/** Has the agent make calls, and waits for the card that they raise. */
export function raise(stage: Stage, calls: object[], as: Person = stage.discord.owner): Promise<Message> {
  return stage.ask(
    order(...calls),
    ({ buttons }) => buttons.flat().some(({ label }) => !["Stop", "Undo"].includes(label)),
    { as },
  );
}

/** Does something, waits for `discreet` to answer in words, and returns the request that it answered. */
export async function heardAfter(stage: Stage, act: () => unknown): Promise<ModelRequest> {
  const after = stage.entry.messages.at(-1);
  await act();
  await stage.waitForPost(NUMBERED, { after });
  return stage.requests("agent").at(-1) as ModelRequest;
}

export function tell(stage: Stage, text: string, options: Parameters<Stage["ask"]>[2] = {}): Promise<ModelRequest> {
  return heardAfter(stage, () => (options.as ?? stage.discord.owner).say(stage.entry, text, options));
}

/** Has the agent make one call that is not held, and returns its result. */
export async function resultOf(stage: Stage, call: object, as?: Person): Promise<string | undefined> {
  return (await tell(stage, order(call), { as })).toolResult;
}

export function cardSays(stage: Stage, card: Message, text: string): Promise<unknown> {
  return stage.until(`the card to say "${text}"`, () => card.content.includes(text));
}

/** What the bot tells only the one who pressed a button or ran a command. */
export async function privately(stage: Stage, interaction: ReturnType<Person["press"]>): Promise<Message> {
  const { replies } = await interaction;
  return stage.until("a private answer", () => replies.find(({ content, flags }) => content && flags & (1 << 6)));
}

/** Starts a turn that keeps the conversation busy until the returned function is called. */
export async function occupy(stage: Stage): Promise<() => void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const { agent } = stage;
  stage.agent = () => {
    stage.agent = agent;
    return promise.then(() => "Finished at last.");
  };
  stage.discord.owner.say(stage.entry, "Take your time");
  await stage.until("the slow request", () => stage.agent === agent);
  return resolve;
}
