import { type KnownLinks, scopesOf } from "../../core/inbox/known-links.ts";
import { linksFound, pageOf, pagesAndPartsIn, pagesOf } from "../../core/inbox/links.ts";
import type { Turn } from "../../core/records/turn.ts";
import { NOT_KNOWN } from "../../core/web.ts";
import type { WebStep, WebTools } from "../../pi/web/tools.ts";
import type { Research } from "./job.ts";

/** A worker's tools. It may open any URL only until it, or the session that started it, has read untrusted text. */
export function confined(tools: WebTools, links: KnownLinks, job: Research, turn: Turn): WebTools["call"] {
  const scopes = scopesOf(job.conversation, job.context);
  const vouchedFor = job.isClean ? pagesAndPartsIn(job.text) : [];
  const isGiven = async (link: string): Promise<boolean> =>
    (job.isClean && !turn.plan.context.untrusted) || vouchedFor.includes(link) || links.has(scopes, link);
  return async (name, args, signal): Promise<WebStep> => {
    const { url, urls, query, queries } = (args ?? {}) as Record<string, unknown>;
    const textsIn = (...values: unknown[]): string[] => values.flat().filter((value) => typeof value === "string");
    const wanted: string[] = [];
    for (const each of name === "fetch_content" ? textsIn(url, urls).filter(Boolean) : []) {
      const page = pageOf(each);
      // What is no web address is refused further on, with its own reason.
      if (page && !(await isGiven(page)))
        return { text: `${NOT_KNOWN} Search for it instead.`, failed: true, searched: [], read: [] };
      // A page's scripts can read what follows the #.
      wanted.push(page && !(await isGiven(new URL(each).href)) ? page : each);
    }
    const step = await tools.call(
      name,
      wanted.length > 0 ? { ...(args as object), url: undefined, urls: [...new Set(wanted)] } : args,
      signal,
    );
    turn.distrust();
    const found = step.failed ? [] : linksFound(step.text, textsIn(query, queries).join("\n"));
    await links.add(scopes, [...pagesOf(wanted), ...found]);
    return step;
  };
}
