// Other people's code in this process. An error that it leaves unhandled fails its own work, and not the process.
import { AsyncLocalStorage } from "node:async_hooks";

const onStray = new AsyncLocalStorage<(error: unknown) => void>();
let isListening = false;

/** `fail` gets what `work` leaves unhandled, also in a timer that fires after it has returned. */
export function runForeign<T>(fail: (error: unknown) => void, work: () => T): T {
  if (!isListening) {
    for (const event of ["unhandledRejection", "uncaughtException"]) {
      process.on(event, (error: unknown) => {
        if (isInForeignCode()) return onStray.getStore()?.(error);
        if (process.listenerCount(event) > 1) return;
        // What Node would have done, were there no listener.
        console.error(error);
        process.exit(1);
      });
    }
  }
  isListening = true;
  return onStray.run(fail, work);
}

export function isInForeignCode(): boolean {
  return onStray.getStore() !== undefined;
}
