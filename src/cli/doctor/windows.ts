import { join } from "node:path";
import { type Check, check } from "../../lib/check.ts";
import { Problem } from "../../lib/problem.ts";
import { count } from "../../lib/text/words.ts";
import type { Models } from "../../pi/models.ts";

/** A line for each of these models whose server names its window, or whose window is too small. */
export async function* windowChecks(models: Models, refs: string[]): AsyncGenerator<Check> {
  for (const ref of new Set(refs.filter((each) => models.usable(each)))) {
    const found = await check(`window ${ref}`, () => compare(models, ref));
    if (!found.ok || found.detail) yield found;
  }
}

/** Blank if the server does not say. */
async function compare(models: Models, ref: string): Promise<string> {
  await models.prepare(ref);
  const { written, offer } = models.windowFacts(ref) ?? {};
  if (!offer) return "";
  const given = `${offer.server} gives ${count(offer.window, "token")}${offer.copy ? ` to its copy ${offer.copy}` : ""}`;
  if (written && written > offer.window) {
    throw new Problem(
      `models.json says ${count(written, "token")}, but ${given}.`,
      `Set its contextWindow to ${offer.window} in ${join(models.agentDir, "models.json")}.`,
    );
  }
  return written && written < offer.window ? `${given}; models.json says ${count(written, "token")}` : given;
}
