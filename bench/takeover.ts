import { findPostgres, NO_POSTGRES, Postgres } from "../test/support/postgres.ts";
import { code } from "../test/support/stage.ts";
import { sayToWorker, startWorker } from "../test/support/workers.ts";
import { onStage } from "./measure.ts";

/** From a worker's death or pause in mid-turn until another process has posted that turn's reply. */
export async function takeover() {
  if (!findPostgres()) return NO_POSTGRES;
  const postgres = await Postgres.start({ durable: true });
  const config = {
    database: { url: await postgres.createDatabase() },
    model: code('env("AGENTS_MODEL") || "scripted/main"'),
  };
  return onStage({ config }, async (stage) => {
    const seconds = {};
    for (const signal of ["SIGKILL", "SIGSTOP"]) {
      const worker = await startWorker(stage);
      await sayToWorker(stage, "Hello", { hang: true }, () => `Taken over after ${signal}.`);
      worker.child.kill(signal);
      const began = Date.now();
      const reply = await stage.waitForPost(`after ${signal}`);
      seconds[signal] = { seconds: Math.round((reply.createdAt - began) / 100) / 10 };
    }
    return seconds;
  }).finally(() => postgres.close());
}
