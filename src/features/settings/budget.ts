// Once the day's budget is spent no agent can be asked to raise it, so the owner has a command for that.
import type { Core } from "../../core/core.ts";
import { makeChange, planChange, preflight } from "../../core/settings/changes.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { whenInEffect } from "./take-up.ts";

export async function setBudget(
  core: Core<"chat" | "turns" | "models">,
  limit: string,
  cap: string,
  { conversation }: Invocation,
): Promise<string> {
  const key = `budget.${cap.trim().replace(/^budget\./, "")}`;
  const change = await planChange(core, key, limit.trim().replace(/^\$(?=\d)/, ""));
  if ("secrets" in change) throw new Error("Give a number, such as 40, or false for no limit.");
  await preflight(core, change);
  await makeChange(core, change, { conversation: conversation?.id, checked: true });
  return `Saved ${key}: ${change.after ?? "the default"}. ${whenInEffect(core)}`;
}
