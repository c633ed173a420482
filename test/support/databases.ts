import { afterAll, type TestContext } from "vitest";
import { lazy } from "../../src/lib/async.ts";
import { findPostgres, NO_POSTGRES, Postgres } from "./postgres.ts";

/** Call it at the top of a test file. The file gets one server, on first use; without one, such tests are skipped. */
export function usePostgres() {
  const start = lazy(() => Postgres.start());
  const installed = findPostgres() !== undefined;
  // Written past Vitest's console, which some reporters show only for tests that fail.
  if (!installed) process.stderr.write(`Skipping the tests on Postgres: ${NO_POSTGRES}.\n`);
  afterAll(async () => (await start.loaded())?.close());

  function server(context: TestContext): Promise<Postgres> {
    context.skip(!installed, NO_POSTGRES);
    return start();
  }
  return { server, database: async (context: TestContext) => (await server(context)).createDatabase() };
}
