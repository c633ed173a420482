// Times every feature through the interface that users call. docs/feature-timings.md has the method and the figures.
import { attachments } from "./attachments.ts";
import { commandLine } from "./command-line.ts";
import { commands } from "./commands.ts";
import { pages } from "./pages.ts";
import { onSite, type Site } from "./site.ts";
import { type Case, type Group, time } from "./timing.ts";
import { tools } from "./tools.ts";

/** Those that change the installation most come last. */
const GROUPS: Record<string, Group> = { cli: commandLine, pages, attachments, tools, commands };

/** `only` names groups, or the starts of cases' names. */
export async function features(...only: string[]) {
  const isWanted = (group: string, { name, lacks }: Case) => {
    const isNamed = only.length === 0 || only.some((wanted) => wanted === group || name.startsWith(wanted));
    if (isNamed && lacks) console.log(`Skipped ${name}: ${lacks}`);
    return isNamed && !lacks;
  };
  const chosen = Object.entries(GROUPS)
    .map(([name, group]) => ({ ...group, chosen: group.cases.filter((each) => isWanted(name, each)) }))
    .filter(({ chosen }) => chosen.length > 0);
  if (chosen.length === 0) throw new Error(`Name a case, or one of ${Object.keys(GROUPS).join(", ")}.`);

  async function timeAll(site: Site) {
    const timings = new Map();
    for (const group of chosen) {
      await using _ = await group.open?.(site);
      await requireCoverage(group, site);
      for (const each of group.chosen) timings.set(each, await time(each, site));
    }
    return timings;
  }

  const small = await onSite("small", timeAll);
  const large = await onSite("large", timeAll);
  return Object.fromEntries(
    [...small].map(([each, { first, ms, mb }]) => [
      each.name,
      {
        "first, ms": first,
        "small, ms": ms,
        "small, MB": mb,
        "large, ms": large.get(each).ms,
        "large, MB": large.get(each).mb,
        "the large input": each.large ?? "",
      },
    ]),
  );
}

async function requireCoverage({ cases, offered }: Group, site: Site): Promise<void> {
  const covered = new Set(cases.map(({ name, covers }) => covers ?? name.split(",")[0]));
  const all = await offered(site);
  if (all.length === 0) throw new Error("The product's list of what to time came back empty.");
  const missing = [...new Set(all)].filter((name) => !covered.has(name));
  if (missing.length > 0) throw new Error(`bench/features has no case for ${missing.join(", ")}.`);
}
