import { parentPort, workerData } from "node:worker_threads";
import { Keeper } from "./keeper.ts";

const keeper = new Keeper(workerData);

parentPort?.on("message", ({ method, args }: { method: keyof Keeper; args: unknown[] }) => {
  try {
    parentPort?.postMessage({ result: Reflect.apply(keeper[method], keeper, args) });
  } catch (error) {
    parentPort?.postMessage({ error });
  }
  keeper.saveSurvey();
});
