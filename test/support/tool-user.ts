import type { Channel, ModelRequest, ModelScript, Person } from "../../src/testing/index.ts";
import type { Stage } from "./stage.ts";

type Where = { channel?: Channel; as?: Person };

/** All that a request carries, to search in. */
export const everythingIn = (request: ModelRequest) => JSON.stringify(request.body);

/** The tools that a request declares, and those that it names for tool_search. */
export function offeredIn({ tools, body }: ModelRequest): string[] {
  const search = body.tools?.find((tool) => tool.function?.name === "tool_search");
  return [...tools, ...(search?.function.description.replace(/.*: /, "").split(", ") ?? [])];
}

/** Takes the agents' script over, so that a test can have tools called. Other turns go to `otherwise`. */
export function toolUser(stage: Stage, otherwise: ModelScript = () => "Done.") {
  const calls: ({ name: string; args: object } | undefined)[] = [];
  const lastRequests: ModelRequest[] = [];
  stage.agent = (request) => {
    // The inputs of turns that failed come along, so only the last one counts.
    const latest = request.text.split(/<rt:(?=message|schedule|choice)/).at(-1);
    const step = /\bstep (\d+)!/.exec(latest)?.[1];
    if (step === undefined) return otherwise(request);
    const call = calls[Number(step)];
    if (call && lastRequests[Number(step)] === undefined) {
      lastRequests[Number(step)] = request;
      return { toolCalls: [call] };
    }
    lastRequests[Number(step)] = request;
    return `Took step ${step}.`;
  };
  const plan = (call?: (typeof calls)[number]) => calls.push(call) - 1;

  async function take(step: number, text: string, options: Parameters<Stage["ask"]>[2]) {
    await stage.ask(`${text} step ${step}!`, `Took step ${step}.`, options);
    return lastRequests[step];
  }

  return {
    /** A turn with no call. Gives its request. */
    turn: (text = "", options: Parameters<Stage["ask"]>[2] = {}) => take(plan(), text, options),
    /** Gives what the model was told. */
    use: async (name: string, args: object = {}, where: Where = {}) =>
      (await take(plan({ name, args }), "", where)).toolResult ?? "",
    /** For a call that is held. Gives its card. */
    held: (name: string, args: object = {}, where: Where = {}) =>
      stage.ask(`step ${plan({ name, args })}!`, "Waiting for a go-ahead", where),
  };
}
