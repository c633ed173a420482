import { checkSetup } from "../../config/check.ts";
import { isDotenvExposed } from "../../config/dotenv.ts";
import { CONFIG_FILE, loadConfig } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import { secretsOf } from "../../config/secrets.ts";
import { lazy } from "../../lib/async.ts";
import { type Check, check, checked, failures } from "../../lib/check.ts";
import { Problem } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { describeDatabase, peek } from "../../store/backends/peek.ts";
import type { Store } from "../../store/store.ts";

export interface Depth {
  /** Calls each model, and tests the judge. */
  live?: boolean;
  /** Tests a judge that has yet to pass. */
  setup?: boolean;
}

/** Every check, as it finishes. Only the result of a judge's test is written. */
export async function* runChecks(projectDir: string, depth: Depth = {}): AsyncGenerator<Check> {
  yield await check("Node", () => {
    // The launcher has seen to the version, but a build or an option can still leave this out.
    if (process.features.typescript) return process.version;
    const fix = "Use an official build of Node 24.15 or newer, without --no-strip-types in NODE_OPTIONS.";
    throw new Problem(`${process.version} cannot load TypeScript, which the config is written in.`, fix);
  });
  let config: Config;
  try {
    config = await loadConfig(projectDir);
    await checkSetup(config);
  } catch (error) {
    return yield* failures("config", error);
  }
  yield { name: "config", ok: true, detail: CONFIG_FILE };
  if (isDotenvExposed(projectDir)) {
    yield { name: ".env", ok: true, detail: "other users can read it; roundtable start or chmod 600 .env ends that" };
  }

  const secrets = secretsOf(config);
  // Every check that opens the catalogue fails in the same way on an extension that does not load.
  const told = new Set<string>();
  for await (const each of checkConfigured(config, secrets, depth)) {
    if (!each.ok && told.has(each.name + each.detail)) continue;
    told.add(each.name + each.detail);
    const fix = each.ok && !each.warns ? undefined : (each.fix ?? "Remove the cause, and run roundtable doctor again.");
    yield redacted({ ...each, fix }, secrets);
  }
}

export function redacted({ fix, ...check }: Check, secrets: Secrets): Check {
  return { ...check, detail: secrets.redact(check.detail), fix: fix && secrets.redact(fix) };
}

async function* checkConfigured(config: Config, secrets: Secrets, depth: Depth): AsyncGenerator<Check> {
  await using store = yield* checked(
    "database",
    () => peek(config, { lasting: depth.live || depth.setup }),
    (found) => `${describeDatabase(config)}${found ? "" : ", which the first start sets up"}`,
  );
  yield* checkModels(config, store, secrets, depth);
  yield* checkTools(config, secrets, store);
  yield* checkChat(config, store);
}

async function* checkModels(
  config: Config,
  store: Store | undefined,
  secrets: Secrets,
  { live, setup }: Depth,
): AsyncGenerator<Check> {
  try {
    const { Models } = await import("../../pi/models.ts");
    const modelChecks = await import("../../core/models/checks.ts");
    const { loginChecks, mainModelFailures, otherModelChecks, readChosen, refsInUse } = modelChecks;
    const chosen = await readChosen(config, store);
    const models = await Models.open(config.agentDir, { readOnly: true, config });
    const broken = mainModelFailures(config, models);
    yield* broken.length > 0 ? broken : [{ name: "model", ok: true, detail: config.model }];
    yield* await loginChecks(config, models, chosen);
    // One that only repeats the main model's failure would be noise.
    yield* (await otherModelChecks(config, models, chosen)).filter(({ detail }) => detail !== broken[0]?.detail);
    yield* (await import("./windows.ts")).windowChecks(models, refsInUse(config, chosen));
    const answers = live && (yield* (await import("./live.ts")).liveChecks(config, models, chosen, secrets, store));
    const testing = answers ? "always" : setup ? "if untested" : "never";
    yield* (await import("./approvals.ts")).approvalChecks({ config, models, secrets }, store, testing);
  } catch (error) {
    yield* failures("model login", error);
  }
}

async function* checkTools(config: Config, secrets: Secrets, store?: Store): AsyncGenerator<Check> {
  const { featureModules } = await import("../../app.ts");
  const builtInTools = lazy(async () => (await import("./built-in-tools.ts")).builtInTools(config, secrets));
  for (const { checks } of await featureModules()) if (checks) yield* checks(config, secrets, builtInTools, store);
}

export async function* checkChat(config: Config, store: Store | undefined): AsyncGenerator<Check> {
  const { checkDiscord } = await import("../../surfaces/discord/checks.ts");
  yield* checkDiscord(config, store);
}
