import { inject, type TestContext } from "vitest";
import { createDatabase, NO_POSTGRES, Postgres } from "./postgres.ts";

/** The URL of an empty database on the server that all tests share. Without Postgres, the test is skipped. */
export function postgresDatabase(context: TestContext): Promise<string> {
  context.skip(!inject("postgresUrl"), NO_POSTGRES);
  return createDatabase(inject("postgresUrl"));
}

/** A server for one test alone, which may halt it. */
export async function ownPostgres(context: TestContext): Promise<Postgres> {
  context.skip(!inject("postgresUrl"), NO_POSTGRES);
  const server = await Postgres.start();
  context.onTestFinished(() => server.close());
  return server;
}
