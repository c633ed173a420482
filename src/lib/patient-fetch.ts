import type { Dispatcher } from "undici";
import { MINUTE, SECOND } from "./time.ts";

const USUAL_WAIT = 5 * MINUTE;
/** Where Node's fetch finds its dispatcher, which is the proxy's if one is set. undici 8 changed the interface. */
const DISPATCHER = Symbol.for(
  `undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? "", 10) < 8 ? 1 : 2}`,
);

/**
 * A fetch for a caller that gives up by itself after `ms`. Node's own ends any wait for the headers, or for more of the
 * body, at five minutes. That stays as it is for other callers, some of which have no other limit.
 */
export function patientFetch(ms: number): typeof fetch {
  const wait = Math.max(USUAL_WAIT, Math.ceil(ms) + 5 * SECOND);
  const dispatcher: Pick<Dispatcher, "dispatch"> = {
    dispatch: (request, handler) =>
      (Reflect.get(globalThis, DISPATCHER) as Dispatcher).dispatch(
        { ...request, headersTimeout: wait, bodyTimeout: wait },
        handler,
      ),
  };
  return (input, init) => fetch(input, { ...init, dispatcher } as RequestInit);
}
