import { join } from "node:path";
import { type Check, failure } from "../../lib/check.ts";
import { Problem } from "../../lib/problem.ts";
import { count } from "../../lib/text/words.ts";
import type { Models } from "../../pi/models.ts";

/** A line for each of these models whose server names its window, or whose window is too small. */
export async function* windowChecks(models: Models, refs: string[]): AsyncGenerator<Check> {
  for (const ref of new Set(refs.filter((each) => models.usable(each)))) {
    const name = `window ${ref}`;
    try {
      const detail = await compare(models, ref);
      if (detail) yield { name, ok: true, detail };
    } catch (error) {
      yield failure(name, error);
    }
  }
}

async function compare(models: Models, ref: string): Promise<string | undefined> {
  await models.prepare(ref);
  const { written, offer } = models.windowFacts(ref) ?? {};
  if (!offer) return undefined;
  const given = `${offer.server} gives ${count(offer.window, "token")}${offer.copy ? ` to its copy ${offer.copy}` : ""}`;
  if (written && written > offer.window) {
    throw new Problem(
      `models.json says ${count(written, "token")}, but ${given}.`,
      `Set its contextWindow to ${offer.window} in ${join(models.agentDir, "models.json")}.`,
    );
  }
  return written && written < offer.window ? `${given}; models.json says ${count(written, "token")}` : given;
}
