import { parentPort, workerData } from "node:worker_threads";
import { Tracker } from "./tracker.ts";

const tracker = new Tracker(workerData);

parentPort?.on("message", ({ method, args }: { method: keyof Tracker; args: unknown[] }) => {
  try {
    parentPort?.postMessage({ result: Reflect.apply(tracker[method], tracker, args) });
  } catch (error) {
    parentPort?.postMessage({ error });
  }
  tracker.saveSnapshot();
});
