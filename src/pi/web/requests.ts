import { HOW_TO_GET_A_BROWSER } from "../../lib/browser/find.ts";
import type { Rendered } from "../../lib/browser/protocol.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { brief } from "../../lib/text/words.ts";
import { FETCH_SECONDS } from "./settings.ts";
import type { CallPackage } from "./threads.ts";

/** What the package's terser errors mean. */
const MEANINGS: Record<string, string> = {
  "fetch failed": "no connection could be made",
  "The operation was aborted.": `no answer within ${FETCH_SECONDS} seconds`,
};

const NOT_READ = "The page could not be read";
/** The package's words for a page whose HTML has too little text. */
const NO_TEXT =
  /^(Page appears to be JavaScript-rendered|Could not extract readable content|Extracted content appears incomplete)|'documentElement' as it is null/;
/** A longer page only has a login form beside its own text. */
const LONGEST_LOGIN_PAGE = 1500;

export type Render = (url: string, signal: AbortSignal) => Promise<Rendered>;

export class RateLimited extends Error {}

export async function search(call: CallPackage, query: string, filters: object): Promise<string> {
  const { text, failed } = await call("web_search", { ...filters, queries: [query] });
  if (!failed) return text;
  const error = failure("The search failed", text);
  throw /\b429\b|rate.?limit|too many requests/i.test(error.message) ? new RateLimited(error.message) : error;
}

/** `render` is the browser's, where there is one. */
export async function readPage(call: CallPackage, link: string, signal: AbortSignal, render?: Render): Promise<string> {
  const url = URL.parse(link);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new Problem("That is not a web address.", "Give a URL that starts with http:// or https://.");
  }
  const { text, failed } = await call("fetch_content", { url: url.href.replace(/#.*/, "") });
  if (failed) {
    const cause = causeIn(text);
    if (NO_TEXT.test(cause)) return readWithScripts(url.href, signal, render);
    throw refusal(Number(/^HTTP (\d+)/.exec(cause)?.[1])) ?? failure(NOT_READ, text);
  }
  // The package points to a saved copy of a PDF's text and to its store of long pages. Both go with the thread.
  return text
    .replace(/^PDF extracted and saved to: .*\n+/, "")
    .replace(/Content retrieval is not registered\.$/, "The rest cannot be read.");
}

async function readWithScripts(url: string, signal: AbortSignal, render?: Render): Promise<string> {
  if (!render)
    throw new Problem(
      `${NOT_READ}: it has no text without its scripts, and there is no browser.`,
      HOW_TO_GET_A_BROWSER,
    );
  const { title, text, links, status, asksForPassword } = await render(url, signal).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw new Error(`${NOT_READ}: it needs its scripts, and the browser failed. ${explain(cause)}`, { cause });
  });
  const refused = refusal(asksForPassword && text.length < LONGEST_LOGIN_PAGE ? 401 : status);
  if (refused) throw refused;
  if (status >= 400) throw new Error(`${NOT_READ}: HTTP ${status}`);
  if (!text) throw new Error(`${NOT_READ}: it has no text, even with its scripts.`);
  return [title && `# ${title}`, text, links.length > 0 && ["Links:", ...links].join("\n")]
    .filter(Boolean)
    .join("\n\n");
}

function refusal(status: number): Error | undefined {
  if (status === 401)
    return new Problem(`${NOT_READ}: it needs a login.`, "Only the browser tool, which is the owner's, can sign in.");
  if ([403, 429, 451].includes(status)) return new Error(`${NOT_READ}: the site refused the bot (HTTP ${status}).`);
  return undefined;
}

/** The cause is one paragraph. The rest is advice on the package's settings, which are not the user's to change. */
function causeIn(report: string): string {
  return report.replace(/^.*?^Error: /ms, "").split("\n\n")[0] ?? "";
}

function failure(what: string, report: string): Error {
  const cause = causeIn(report);
  const address = /^Blocked internal address for \S+ (\S*[^\s.])/.exec(cause)?.[1];
  if (address) {
    const range = `${address}/${address.includes(":") ? 128 : 32}`;
    return new Problem(`${what}: ${address} is a private address.`, `To allow it, add "${range}" to web.allowRanges.`);
  }
  if (cause.startsWith("Blocked internal hostname")) {
    return new Problem(
      `${what}: localhost is a private address.`,
      'To allow it, write 127.0.0.1 instead, and add "127.0.0.1/32" to web.allowRanges.',
    );
  }
  return new Error(
    `${what}: ${MEANINGS[cause] ?? brief(cause.replace(/(?<=\.) [^.]*\S*web-search\.json.*/s, ""), 500)}`,
  );
}
