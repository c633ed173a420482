import { parentPort, workerData } from "node:worker_threads";
import { realLocation } from "../paths.ts";
import { Tracker } from "./tracker.ts";

const tracker = new Tracker({ dir: workerData.dir, root: await realLocation(workerData.workDir) });

parentPort?.on("message", ({ method, args }: { method: keyof Tracker; args: unknown[] }) => {
  try {
    parentPort?.postMessage({ result: Reflect.apply(tracker[method], tracker, args) });
  } catch (error) {
    parentPort?.postMessage({ error });
  }
  tracker.saveSnapshot();
});
