// The check behind /roundtable reload. The running bot starts it, sends its own settings and gets the faults back.
import { once } from "node:events";
import { createServer } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { checkSetup } from "../config/check.ts";
import { requireFree } from "../config/layers.ts";
import { loadConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import { secretsOf } from "../config/secrets.ts";
import type { Trial } from "../core/settings/faults.ts";
import { type Check, failures } from "../lib/check.ts";
import { Problem } from "../lib/problem.ts";
import { describeDatabase, peek } from "../store/backends/peek.ts";
import { checkChat, redacted } from "./doctor/doctor.ts";
import { listen } from "./operations/listen.ts";

type Running = Pick<Config, "dataDir" | "database" | "discord" | "owner" | "http">;

export async function preflight(): Promise<void> {
  if (!process.send) throw new Problem("only the bot runs this command.", "Use roundtable doctor.");
  process.send("ready");
  const [{ running, trial }] = await once(process, "message");
  const faults = await faultsOf(running, trial).catch((error: unknown) => failures("config", error));
  await new Promise((sent) => process.send?.(faults, sent));
}

async function faultsOf(running: Running, trial?: Trial): Promise<Check[]> {
  const config = await loadConfig(process.cwd(), trial && { settings: trial.settings });
  for (const path of trial?.paths ?? []) requireFree(config.layers.written, path);
  const secrets = secretsOf(config);
  const checks = await checksOf(config, running).catch((error: unknown) => failures("config", error));
  return checks.filter(({ ok }) => !ok).map((fault) => redacted({ ...fault, fix: fault.fix ?? "" }, secrets));
}

/** What has not changed works already, and a fault that the bot lives with must not stand in the way. */
async function checksOf(config: Config, running: Running): Promise<Check[]> {
  const hasChanged = (key: keyof Running): boolean =>
    !isDeepStrictEqual(JSON.parse(JSON.stringify(config[key])), running[key]);
  await checkSetup(config);
  const placeOf = ({ dataDir, database }: Running): string =>
    `${dataDir} ${describeDatabase({ ...config, dataDir, database })} ${URL.parse(database.url ?? "")?.pathname}`;
  if (placeOf(config) !== placeOf(running)) {
    throw new Problem(
      "config: dataDir or database.url names another store, so the bot would leave its conversations behind.",
      "Change it back, or stop the bot, move the data as docs/operations.md says, and start it again.",
    );
  }
  if (config.http.port && hasChanged("http")) {
    // The running bot holds its own port, so with that one only the host can be tried.
    const port = config.http.port === running.http.port ? 0 : config.http.port;
    await listen(createServer(), { ...config.http, port });
  }
  const { Models } = await import("../pi/models.ts");
  const { mainModelFailures, otherModelChecks, readChosen } = await import("../core/models/checks.ts");
  const models = await Models.open(config.agentDir, { readOnly: true, config });
  await models.extensions?.start().then(() => models.extensions?.stop());
  await using store = await peek(config);
  const checks = mainModelFailures(config, models);
  if (checks.length === 0) checks.push(...(await otherModelChecks(config, models, await readChosen(config, store))));
  if (hasChanged("discord") || hasChanged("owner")) checks.push(...(await Array.fromAsync(checkChat(config, store))));
  return checks;
}
