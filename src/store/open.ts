import { mkdirSync } from "node:fs";
import type { Config } from "../config/schema.ts";
import type { Log } from "../runtime/log.ts";
import { Problem } from "../runtime/problem.ts";
import type { Backend } from "./backend.ts";
import { openLocal } from "./local.ts";
import { migrate } from "./migrations.ts";
import { peek, unusable } from "./peek.ts";

/** The command that opens the database. `chat` runs its own conversations and shares no queue. */
export type Role = "start" | "chat" | "worker";

/** Opens the configured database at today's format. One from a newer release is refused before anything touches it. */
export async function openBackend(config: Config, log: Log, _role: Role): Promise<Backend> {
  await (await peek(config))?.close();
  try {
    mkdirSync(config.dataDir, { recursive: true, mode: 0o700 });
    const backend = openLocal(config.dataDir, log);
    await migrate(backend.store);
    return backend;
  } catch (cause) {
    throw cause instanceof Problem ? cause : unusable(config.dataDir, cause);
  }
}
