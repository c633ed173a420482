import { type KnownLinks, scopesOf } from "../../core/inbox/known-links.ts";
import { linksFound, linksIn, pageOf, pagesOf } from "../../core/inbox/links.ts";
import type { Turn } from "../../core/records/turn.ts";
import { NOT_KNOWN } from "../../core/web.ts";
import type { WebStep, WebTools } from "../../pi/web/tools.ts";
import type { Research } from "./job.ts";

/** A worker's tools. It may open any URL only until it, or the session that started it, has read untrusted text. */
export function confined(tools: WebTools, links: KnownLinks, job: Research, turn: Turn): WebTools["call"] {
  const scopes = scopesOf(job.conversation, job.context);
  const vouchedFor = job.isClean ? linksIn(job.text) : [];
  const mayOpen = async (url: string): Promise<boolean> => {
    const page = pageOf(url);
    const isClean = job.isClean && !turn.plan.context.untrusted;
    // What is no web address is refused further on, with its own reason.
    return isClean || !page || vouchedFor.includes(page) || links.has(scopes, page);
  };
  return async (name, args, signal): Promise<WebStep> => {
    const { url, urls, query, queries } = (args ?? {}) as Record<string, unknown>;
    const textsIn = (...values: unknown[]): string[] => values.flat().filter((value) => typeof value === "string");
    const wanted = name === "fetch_content" ? textsIn(url, urls).filter(Boolean) : [];
    for (const each of wanted) {
      if (!(await mayOpen(each)))
        return { text: `${NOT_KNOWN} Search for it instead.`, failed: true, searched: [], read: [] };
    }
    const step = await tools.call(name, args, signal);
    turn.distrust();
    const found = step.failed ? [] : linksFound(step.text, textsIn(query, queries).join("\n"));
    await links.add(scopes, [...pagesOf(wanted), ...found]);
    return step;
  };
}
