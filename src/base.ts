import { checkSetup } from "./config/check.ts";
import type { Config } from "./config/schema.ts";
import { secretsOf } from "./config/secrets.ts";
import type { Base } from "./core/core.ts";
import { mainModelFailures, otherModelChecks, readChosen } from "./core/models/checks.ts";
import { ChecksFailed } from "./lib/check.ts";
import { type LogOutput, openLog } from "./lib/log.ts";
import type { Clock } from "./lib/time.ts";
import { realTimers, type Timers } from "./lib/timers.ts";
import { collectLogins, keepLoginsPrivate } from "./pi/logins.ts";
import { Models } from "./pi/models.ts";
import { openBackend, type Role } from "./store/backends/open.ts";

export type { Base };

interface Options {
  role: Role;
  logTo: LogOutput;
  logLevel: string;
  clock?: Clock;
  timers?: Timers;
}

/** Runs the checks that need no network, and opens what every running process needs. */
export async function openBase(config: Config, options: Options): Promise<Base> {
  const { role, logTo, logLevel, clock = Date.now, timers = realTimers } = options;
  await checkSetup(config);
  const secrets = secretsOf(config);
  const log = await openLog(secrets, logTo, logLevel);
  const backend = await openBackend(config, log, role);
  await keepLoginsPrivate(config.agentDir).catch((error: unknown) =>
    log.warn({ err: error }, "auth.json could not be made private"),
  );
  const models = await Models.open(config.agentDir, { config });
  const broken = mainModelFailures(config, models);
  if (broken.length > 0) throw new ChecksFailed(broken);
  await models.extensions?.start(log);
  await collectLogins(models, secrets);
  const chosen = await readChosen(config, backend.store);
  for (const { ok, name, detail, fix } of await otherModelChecks(config, models, chosen)) {
    if (!ok) log.warn(`${name}: ${detail} ${fix}`);
  }
  return { config, secrets, log, clock, timers, models, backend };
}

export async function closeBase({ models, backend }: Base): Promise<void> {
  await Promise.all([models.close(), backend.close()]);
}
