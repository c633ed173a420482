// A team whose agents a test plays one by one.
import type { TestContext } from "vitest";
import type { ModelRequest, ModelScript } from "../../src/testing/index.ts";
import { postgresDatabase } from "./databases.ts";
import { obedient, order } from "./orders.ts";
import { startStage } from "./stage.ts";
import { AGENTS, channelNamed } from "./team.ts";

const MODELS = { coordinator: "main", researcher: "second", editor: "third" };
type Name = keyof typeof MODELS;

export const DIALECTS = ["sqlite", "postgres"];

export const asking = (to: string, text: string) => ({ name: "message_agent", args: { to, text } });

/** A request that has its agent make these calls. */
export const ordering = (to: string, ...calls: Parameters<typeof order>) => asking(to, order(...calls));

/** Obeys orders, and never answers a text with HANG in it. */
const usual = obedient(({ text }) => (text.includes("HANG") ? { hang: true } : "Noted."));

const isAfterCall = ({ body }: ModelRequest) => body.messages.at(-1).role === "tool";

/** Makes the calls that it is ordered to, and then never ends its turn. */
export const working = obedient(
  () => "Noted.",
  (request) => (isAfterCall(request) ? { hang: true } : "Noted."),
);

/** Alice and Bob are members. Put a script in `plays` to take an agent over. */
export async function startCrew(context: TestContext, { dialect = "sqlite", child = false, config = {} } = {}) {
  const plays: Partial<Record<Name, ModelScript>> = {};
  const database = { url: dialect === "postgres" ? await postgresDatabase(context) : undefined };
  const nameOf = (model: string) => Object.keys(MODELS).find((name) => MODELS[name] === model);
  const stage = await startStage(context, {
    child,
    config: ({ alice, bob }) => ({
      agents: AGENTS,
      database,
      access: { members: { users: [alice.id, bob.id] } },
      ...config,
    }),
    agent: (request) => (plays[nameOf(request.model)] ?? usual)(request),
    worker: () => ({ hang: true }),
  });
  const requestsOf = (name: Name) => stage.model.requests.filter(({ model }) => model === MODELS[name]);
  const open = () => stage.model.requests.filter(({ state, model }) => state === "open" && model !== "judge");
  return {
    ...{ stage, plays, requestsOf, open },
    desk: await channelNamed(stage, "editor"),
    library: await channelNamed(stage, "researcher"),
    /** The answers to hand-offs that have woken an agent. */
    answersTo: (name: Name) =>
      requestsOf(name).filter((request) => !isAfterCall(request) && request.text.includes("<rt:answer")),
    hanging: (name: Name) =>
      stage.until(`${name} to hang`, () =>
        requestsOf(name).find(({ state, text }) => state === "open" && text.includes("HANG")),
      ),
  };
}
