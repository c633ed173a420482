// Checking and making a change to settings.json, the same for every surface.
import { isDeepStrictEqual } from "node:util";
import { referencesIn, requireFree, unsetIn } from "../../config/layers.ts";
import { SETTINGS_FILE } from "../../config/names.ts";
import { readStored, type Stored, writeStored } from "../../config/stored.ts";
import { isTree, leavesOf, type Path, valueAt, withValue } from "../../config/tree.ts";
import { explain, Problem } from "../../lib/problem.ts";
import type { Core } from "../core.ts";
import { mainModelFailures, otherModelChecks, readChosen } from "../models/checks.ts";
import { literalCredentials, secretNameFor } from "./credentials.ts";
import { faultsOnDisk, inWords } from "./faults.ts";
import { pathOf, readingsOf, requireChangeable, shapeOf } from "./keys.ts";
import { type Pending, pendingIn, SETTING, SETTINGS_LOCK } from "./pending.ts";
import { requireSecretName } from "./secret-names.ts";
import { configWith } from "./secrets.ts";
import { defaults } from "./sources.ts";

/** What settings.json has at a path, and is to have. A missing side is the default. */
export interface Change {
  path: Path;
  before?: unknown;
  after?: unknown;
}

/** Secrets that must be stored first. `inPlaceOf` is where the value has them written out. */
export interface Needs {
  secrets: string[];
  inPlaceOf: Path[];
}

/** Checks all that can be checked at once, and writes nothing. Throws with the cause and the fix. */
export async function planChange(core: Core<"models">, key: string, given: unknown): Promise<Change | Needs> {
  const { config, secrets } = core;
  const path = pathOf(key);
  const stored = readStored(config.dataDir);
  const before = valueAt(stored.settings, path);
  const readings = readingsOf(given);
  const [first] = readings;
  requireChangeable(path, first);
  // What the config file overrides may still be taken out of settings.json.
  if (first !== undefined || before === undefined)
    for (const leaf of pathsIn({ path, after: first })) requireFree(config.layers.written, leaf);

  const inPlaceOf = literalCredentials(first, path, secrets).filter(
    (leaf) => !isDeepStrictEqual(valueAt(stored.settings, leaf), valueAt(first, leaf.slice(path.length))),
  );
  for (const { name } of referencesIn(first, path)) requireSecretName(name);
  const needed = [...new Set([...inPlaceOf.map(secretNameFor), ...unsetIn(first, path, stored.secrets)])];
  if (needed.length > 0) return { secrets: needed, inPlaceOf };

  // One item stands for a list only where no other would be dropped.
  if (before === undefined && typeof first === "string" && !/[,\s]/.test(first)) readings.push([first]);
  const errors: unknown[] = [];
  for (const after of readings) {
    try {
      await requireSound(core, stored, { path, after });
      return { path, before, after };
    } catch (error) {
      errors.push(error);
    }
  }
  const now = JSON.stringify(before ?? valueAt(defaults(), path));
  const shape = shapeOf(path);
  const help = [shape && `${path.join(".")} takes ${shape}.`, now && `It is now ${now}.`];
  throw new Error([explain(errors[0]).replaceAll(` in ${SETTINGS_FILE}:`, ":"), ...help].filter(Boolean).join("\n"));
}

/** The check of /roundtable reload, on the settings as they would be. It takes a second or two. */
export async function preflight(core: Core<"models">, change: Change): Promise<void> {
  const settings = withValue(readStored(core.config.dataDir).settings, change.path, change.after);
  const faults = await faultsOnDisk(core, { settings, paths: change.after === undefined ? [] : pathsIn(change) });
  if (faults.length > 0)
    throw new Error(["Nothing was changed, since the bot could not restart on it:", ...faults.map(inWords)].join("\n"));
}

/** Writes the change, unless its old value has changed since, and has the bot take it up once `by.turn` is over. */
export function makeChange(core: Core<"models" | "turns">, change: Change, by: Origin): Promise<void> {
  const { config, store, revisions } = core;
  const { path, before, after } = change;
  return store.exclusively(SETTINGS_LOCK, async () => {
    const stored = readStored(config.dataDir);
    const now = valueAt(stored.settings, path);
    // The file has the new value already if this is tried again, after a deadlock or a crash.
    if (![before, after].some((value) => isDeepStrictEqual(value, now)))
      throw new Problem(
        `${path.join(".")} has changed since, and was left as it is.`,
        `It is now ${JSON.stringify(now) ?? "the default"}.`,
      );
    await requireSound(core, stored, change);
    await revisions.record(SETTING, () => ({ before: { path, value: before }, after: { path, value: after } }));
    await askForRestart(core, by);
    await writeStored(config.dataDir, "settings", withValue(stored.settings, path, after));
  });
}

export type Origin = Pick<Pending, "conversation" | "checked"> & { turn?: number };

/** Call it under `SETTINGS_LOCK`. Changes that wait together cost one restart. */
export async function askForRestart({ store, clock }: Core<"turns">, { turn, ...origin }: Origin): Promise<void> {
  const pending = pendingIn(store);
  const turns = [...((await pending.get())?.turns ?? []), ...(turn ? [turn] : [])];
  await pending.set({ id: crypto.randomUUID(), at: clock(), turns, ...origin });
}

function pathsIn({ path, after }: Change): Path[] {
  return after === undefined ? [path] : leavesOf(after, path).flatMap(([leaf, value]) => (isTree(value) ? [] : [leaf]));
}

/** A model that is unusable already does not stand in the way. */
async function requireSound(core: Core<"models">, { settings }: Stored, { path, after }: Change): Promise<void> {
  const { config, models, store } = core;
  const faultsOf = async (each: typeof config): Promise<string[]> =>
    [
      ...mainModelFailures(each, models),
      ...(await otherModelChecks(each, models, await readChosen(each, store))),
    ].flatMap((check) => (check.ok ? [] : inWords(check)));
  const proposed = await faultsOf(configWith(config, { settings: withValue(settings, path, after) }));
  const known = await faultsOf(config);
  const added = proposed.filter((fault) => !known.includes(fault));
  if (added.length > 0) throw new Error(added.join("\n"));
}
