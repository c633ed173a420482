import type { Tier } from "../lib/access.ts";
import { fits } from "../lib/text/words.ts";

/** An exact name in `toolTiers` wins over a prefix, and a longer prefix over a shorter. */
export function tierOfTool(
  tool: { name: string; tier?: Tier; ownerOnly?: boolean },
  moved: Record<string, Tier>,
): Tier {
  if (tool.ownerOnly) return "owner";
  const specific = (pattern: string): number => (pattern === tool.name ? Infinity : pattern.length);
  const [best] = Object.entries(moved)
    .filter(([pattern]) => fits(tool.name, pattern))
    .sort(([a], [b]) => specific(b) - specific(a));
  return best?.[1] ?? tool.tier ?? "owner";
}

/** Whether the config's `hold` names a tool. */
export function isHeld({ name }: { name: string }, hold: string[]): boolean {
  return hold.some((pattern) => fits(name, pattern));
}
