// Untrusted text can ask an agent to put private text in a URL. So a URL must have been there before, to be opened.
import type { Trail } from "../../core/inbox/input.ts";
import type { WebStep, WebTools } from "../../pi/web/tools.ts";
import type { KnownLinks } from "./known-links.ts";
import { linksIn, pageOf, pagesOf } from "./links.ts";
import type { Task } from "./task.ts";

export const NOT_KNOWN =
  "Refused: open only a URL that a person wrote in this conversation, or that a search result or a page gave, exactly as written.";

/** Links follow a hand-off, there and back. */
export function scopesOf(conversation: string, { askedBy = [] }: Trail): string[] {
  return [conversation, ...askedBy.map((asker) => asker.conversation)];
}

/** The links in what the web gave back, but for those that only repeat what was asked. */
export function linksFound(text: string, asked: string): string[] {
  const echoes = linksIn(asked);
  return linksIn(text).filter((link) => !linksIn(link).some((reading) => echoes.includes(reading)));
}

/** A worker's tools. It may open any URL only until it, or the session that started it, has read untrusted text. */
export function confined(tools: WebTools, links: KnownLinks, task: Task): WebTools["call"] {
  const scopes = scopesOf(task.conversation, task.trail);
  const vouchedFor = task.isClean ? linksIn(task.text) : [];
  let isClean = task.isClean;
  const mayOpen = async (url: string): Promise<boolean> => {
    const page = pageOf(url);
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
    isClean = false;
    const found = step.failed ? [] : linksFound(step.text, textsIn(query, queries).join("\n"));
    await links.add(scopes, [...pagesOf(wanted), ...found]);
    return step;
  };
}
