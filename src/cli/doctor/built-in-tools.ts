import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { featureModules } from "../../app.ts";
import type { Config } from "../../config/schema.ts";
import { buildCore } from "../../core/core.ts";
import { openLog } from "../../lib/log.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { realTimers } from "../../lib/timers.ts";
import { Models } from "../../pi/models.ts";
import { openLocal } from "../../store/backends/local.ts";
import { TerminalSurface } from "../../surfaces/terminal/surface.ts";

/** Only the features know their tools, so they are built, in a temporary folder and with nothing from outside. */
export async function builtInTools(real: Config, secrets: Secrets): Promise<string[]> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "roundtable-check-"));
  const config = { ...real, dataDir: folder.path, workDir: join(folder.path, "work"), plugins: [] };
  const log = await openLog(secrets, process.stderr, "silent");
  const backend = openLocal(folder.path, log);
  const models = await Models.open(folder.path, { readOnly: true });
  const base = { config, secrets, log, backend, models, clock: Date.now, timers: realTimers };
  const core = buildCore(base, new TerminalSurface(backend.store, false));
  const features = (await featureModules()).flatMap((module) => module.default(core));
  try {
    const lists = await Promise.all(features.map(({ tools = [] }) => (Array.isArray(tools) ? tools : tools())));
    return lists.flat().map(({ name }) => name);
  } finally {
    await Promise.all([backend.close(), ...features.map((feature) => feature.close?.())]);
  }
}
