import { expect, it } from "vitest";
import { tierOf } from "../../src/lib/access.ts";

const access = {
  admins: { users: ["ann"], roles: ["staff"] },
  members: { users: ["ann", "max"], roles: ["guests"], everyone: false },
};

it.each([
  ["olga", undefined, "owner"],
  ["ann", undefined, "admin"],
  ["max", [], "member"],
  ["max", ["staff"], "admin"],
  ["zoe", ["guests"], "member"],
  ["zoe", ["others"], undefined],
])("gives %s with the roles %j the highest tier that fits: %s", (id, roles, tier) => {
  expect(tierOf(access, "olga", id, roles)).toBe(tier);
});

it("takes everyone to mean everyone on the server", () => {
  const open = { ...access, members: { ...access.members, everyone: true } };
  expect(tierOf(open, "olga", "zoe", [])).toBe("member");
  expect(tierOf(open, "olga", "zoe", undefined)).toBeUndefined();
});
