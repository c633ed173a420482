import * as fc from "fast-check";
import { expect, test } from "vitest";
import { backOff } from "../../../src/surfaces/discord/crash-loop.ts";
import { messagesAfter } from "../../../src/surfaces/discord/history.ts";

test("paging gives every message after the cursor once, oldest first, whatever the ids' lengths", async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(350), fc.nat(350), async (total, cursor) => {
      const ids = Array.from({ length: total }, (_, index) => String(index + 1));
      const page = async ({ after, limit }) =>
        ids
          .slice(Number(after), Number(after) + limit)
          .reverse()
          .map((id) => ({ id }));
      const read = await Array.fromAsync(messagesAfter(String(cursor), page), ({ id }) => id);
      expect(read).toEqual(ids.slice(cursor));
    }),
    { seed: 3 },
  );
});

test("a bot that crashes at once, all day, stays far below 1000 logins", () => {
  let logins = 0;
  for (let elapsed = 0; elapsed < 86_400_000; logins++) elapsed += backOff(logins) + 1000;
  expect(logins).toBeLessThan(400);
  expect(backOff(9)).toBe(0);
});
