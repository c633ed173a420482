import { expect, test } from "vitest";
import { STANDBY_MS, Standby } from "../../src/lib/standby.ts";
import { MovableTime } from "../support/time.ts";

test("a worker waits for its scope until it is replaced, crowded out or has been idle too long", () => {
  const time = new MovableTime();
  const standby = new Standby(2, time);
  const dismissed = [];
  const keep = (scope: string, name: string) => standby.keep(scope, { name, dismiss: () => dismissed.push(name) });
  keep("a", "replaced");
  keep("a", "crowded out");
  keep("b", "idle");
  keep("c", "taken");
  expect([standby.take("a"), standby.take("c")?.name, standby.take("c")]).toEqual([undefined, "taken", undefined]);
  expect(dismissed).toEqual(["replaced", "crowded out"]);
  time.advance(STANDBY_MS);
  expect(dismissed).toEqual(["replaced", "crowded out", "idle"]);
});
