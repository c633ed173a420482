import { Problem } from "../../lib/problem.ts";
import { brief } from "../../lib/text/words.ts";
import { FETCH_SECONDS } from "./settings.ts";
import type { CallPackage } from "./threads.ts";

/** What the package's terser errors mean. */
const MEANINGS: Record<string, string> = {
  "fetch failed": "no connection could be made",
  "The operation was aborted.": `no answer within ${FETCH_SECONDS} seconds`,
};

export class RateLimited extends Error {}

export async function search(call: CallPackage, query: string, filters: object): Promise<string> {
  const { text, failed } = await call("web_search", { ...filters, queries: [query] });
  if (!failed) return text;
  const error = failure("The search failed", text);
  throw /\b429\b|rate.?limit|too many requests/i.test(error.message) ? new RateLimited(error.message) : error;
}

export async function readPage(call: CallPackage, link: string): Promise<string> {
  const url = URL.parse(link);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new Problem("That is not a web address.", "Give a URL that starts with http:// or https://.");
  }
  const { text, failed } = await call("fetch_content", { url: url.href });
  if (failed) throw failure("The page could not be read", text);
  // The package points to a saved copy of a PDF's text and to its store of long pages. Both go with the thread.
  return text
    .replace(/^PDF extracted and saved to: .*\n+/, "")
    .replace(/Content retrieval is not registered\.$/, "The rest cannot be read.");
}

function failure(what: string, report: string): Error {
  // The cause is one paragraph. The rest is advice on the package's settings, which are not the user's to change.
  const [cause = ""] = report.replace(/^.*?^Error: /ms, "").split("\n\n");
  const address = /^Blocked internal address for \S+ (\S*[^\s.])/.exec(cause)?.[1];
  if (address) {
    const range = `${address}/${address.includes(":") ? 128 : 32}`;
    return new Problem(
      `${what}: ${address} is a private address.`,
      `To allow it, add "${range}" to web.allowRanges in roundtable.config.ts.`,
    );
  }
  if (cause.startsWith("Blocked internal hostname")) {
    return new Problem(
      `${what}: localhost is a private address.`,
      'To allow it, write 127.0.0.1 instead, and add "127.0.0.1/32" to web.allowRanges in roundtable.config.ts.',
    );
  }
  return new Error(
    `${what}: ${MEANINGS[cause] ?? brief(cause.replace(/(?<=\.) [^.]*\S*web-search\.json.*/s, ""), 500)}`,
  );
}
