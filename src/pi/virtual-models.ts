// A virtual model has no provider of its own: its extension picks a real one for each request, and that one is counted.
import { lazyStream } from "@earendil-works/pi-ai";
import { refOf } from "../lib/model-ref.ts";
import { explain } from "../lib/problem.ts";
import { type Failure, failure } from "./failure.ts";
import type { Models } from "./models.ts";
import type { Reply, Request } from "./request.ts";
import { limitedTo, roomToAnswer } from "./window.ts";

/** What routers remember, by session and virtual model. */
const states = new Map<string, unknown>();

/** Sends the request to the model that the router picks. */
export async function sendRouted(
  models: Models,
  request: Request,
  signal: AbortSignal,
  send: (request: Request) => Promise<Reply>,
): Promise<Reply> {
  const { model: virtual, messages, options, tokens, failed } = request;
  const unsent = async (why: Failure): Promise<Reply> => ({
    message: await lazyStream(virtual, () => Promise.reject(new Error(why.error))).result(),
    failure: why,
  });
  const key = options.sessionId && `${options.sessionId}/${refOf(virtual)}`;
  const inLoop = messages.findLast(({ role }) => role !== "system")?.role === "user" ? "user" : "continuation";
  const reason = !key ? "direct" : failed ? "retry" : inLoop;
  let route: Awaited<ReturnType<Models["runtime"]["resolveModel"]>>;
  try {
    const asked = {
      reason,
      failed,
      signal,
      thinkingLevel: options.reasoning ?? "off",
      state: states.get(key ?? ""),
    } as const;
    route = await models.runtime.resolveModel(models.chat(refOf(virtual)) ?? virtual, messages, asked);
  } catch (error) {
    signal.throwIfAborted();
    return unsent(failure("not found", `its router failed: ${explain(error)}`));
  }
  if (key && route.state !== undefined) states.set(key, route.state);

  const ref = refOf(route.model);
  await models.prepare(ref);
  const model = models.chat(ref) ?? route.model;
  const window = model.contextWindow;
  if (tokens && tokens > window) return unsent({ ...failure("overflow", `the prompt does not fit ${ref}`), window });
  const { thinkingLevel } = route;
  const reply = await send({
    ...request,
    model: limitedTo(model, Math.min(virtual.maxTokens, roomToAnswer(window, tokens ?? 0))),
    options: { ...options, reasoning: thinkingLevel === "off" ? undefined : thinkingLevel },
  });
  return { ...reply, message: { ...reply.message, thinkingLevel } };
}
