import type { Attempt } from "../../core/records/turn.ts";
import { triggerOf } from "../../lib/access.ts";

/** Whoever has a trigger's secret is not the owner, whatever its tier. */
export function hasLogins({ person }: Attempt): boolean {
  return person.tier === "owner" && triggerOf(person.id) === undefined;
}
