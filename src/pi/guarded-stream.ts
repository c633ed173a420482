import {
  type Api,
  type AssistantMessage,
  type AssistantMessageEventStream,
  createAssistantMessageEventStream,
  type Model,
} from "@earendil-works/pi-ai";
import { explain } from "../lib/problem.ts";
import { DAY, SECOND } from "../lib/time.ts";
import { NO_ANSWER } from "./context.ts";
import type { Extension } from "./extensions/extension.ts";

/** The stream of an extension's provider. It ends on an abort or a stray error, also if the provider never says so. */
export function guardedStream(
  extension: Extension,
  { api, provider, id }: Model<Api>,
  signal: AbortSignal | undefined,
  open: (signal: AbortSignal) => AssistantMessageEventStream,
): AssistantMessageEventStream {
  const events = createAssistantMessageEventStream();
  let latest: AssistantMessage = { ...NO_ANSWER, api, provider, model: id, content: [], timestamp: Date.now() };
  const forward = async (stop: AbortSignal): Promise<void> => {
    const source = open(stop);
    for await (const event of source) {
      if ("partial" in event) latest = event.partial;
      events.push(event);
    }
    events.end(await source.result());
  };
  // The request has time limits of its own.
  extension.run({ signal }, forward, DAY / SECOND).catch((error: unknown) => {
    const reason = signal?.aborted ? "aborted" : "error";
    const errorMessage = `The extension ${extension.name}: ${explain(error)}`;
    events.push({ type: "error", reason, error: { ...latest, stopReason: reason, errorMessage } });
  });
  return events;
}
