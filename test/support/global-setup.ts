import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { findChromium, NO_CHROMIUM } from "./chromium.ts";
import { findPostgres, NO_POSTGRES, Postgres } from "./postgres.ts";

/** What all the tests of a run share: an empty home directory, and one Postgres server if it is installed. */
export default async function setUp({ provide }: TestProject) {
  const home = mkdtempSync(join(tmpdir(), "roundtable-home-"));
  const postgres = findPostgres() ? await Postgres.start() : undefined;
  if (!postgres) console.error(`Skipping the tests on Postgres: ${NO_POSTGRES}.`);
  if (!findChromium()) console.error(`Skipping the console's tests in a browser: ${NO_CHROMIUM}.`);
  provide("home", home);
  provide("postgresUrl", postgres?.url);
  return async () => {
    await postgres?.close();
    rmSync(home, { recursive: true });
  };
}
