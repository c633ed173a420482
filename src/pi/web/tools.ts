import { z } from "zod";
import { schemaOf } from "../../lib/json-schema.ts";
import { explain } from "../../lib/problem.ts";
import { cut, untorn } from "../../lib/text/words.ts";
import type { ToolSpec } from "../tools.ts";
import { type Render, readPage } from "./requests.ts";
import type { Searches } from "./searches.ts";
import type { Threads } from "./threads.ts";

export interface WebStep {
  text: string;
  /** Nothing that was asked for could be had. */
  failed?: boolean;
  /** The queries that were answered. */
  searched: string[];
  /** The URLs whose text is in `text`. */
  read: string[];
}

/** The characters of pages or search results in one answer, shared among those that were asked for. */
export const RESULT_CHARS = 35_000;
const AT_ONCE = 5;

// These are also the allow-list: no other argument reaches the package.
const query = z.string().trim().max(500);
const searchArgs = z.object({
  query: query.optional(),
  queries: z.array(query).max(AT_ONCE).optional().describe("Several searches, each from another angle"),
  numResults: z.int().min(1).max(20).optional().describe("For each search; 5 unless given"),
  recencyFilter: z.enum(["day", "week", "month", "year"]).optional(),
  domainFilter: z.array(z.string().max(254)).max(20).optional().describe("Only these sites; a leading - excludes one"),
});

const url = z.string().trim().max(2000);
const fetchArgs = z.object({
  url: url.optional(),
  urls: z.array(url).max(AT_ONCE).optional(),
  offset: z.int().min(0).max(1_000_000).default(0).describe("The character to start at, to read on in a long page"),
});

/** The tools of one research task. */
export class WebTools {
  readonly tools: ToolSpec[] = [
    {
      name: "web_search",
      description: "Search the web. Gives titles, URLs and short extracts.",
      schema: schemaOf(searchArgs),
    },
    {
      name: "fetch_content",
      description: "Read the text of web pages or PDFs, given their http(s) URLs.",
      schema: schemaOf(fetchArgs),
    },
  ];
  readonly #threads: Threads;
  readonly #searches: Searches;
  readonly #render: Render | undefined;
  readonly #scope = crypto.randomUUID();
  /** Kept so that reading on needs no second download, in which the offsets might have moved. */
  readonly #longPages = new Map<string, string>();

  constructor(threads: Threads, searches: Searches, render?: Render) {
    this.#render = render;
    this.#searches = searches;
    this.#threads = threads;
  }

  /** Rejects only when `signal` aborts. Any other failure is a step that says why. */
  async call(name: string, args: unknown, signal: AbortSignal): Promise<WebStep> {
    try {
      if (name === "web_search") return await this.#search(searchArgs.parse(args), signal);
      if (name === "fetch_content") return await this.#fetch(fetchArgs.parse(args), signal);
      throw new Error(`There is no tool ${name}. Use web_search or fetch_content.`);
    } catch (error) {
      signal.throwIfAborted();
      const text = error instanceof z.ZodError ? z.prettifyError(error) : explain(error);
      return { text: cut(text, 2000), failed: true, searched: [], read: [] };
    }
  }

  async #search({ query, queries, ...filters }: z.output<typeof searchArgs>, signal: AbortSignal): Promise<WebStep> {
    const wanted = listed(query, queries, "query");
    const { text, served } = await this.#threads.run(this.#scope, signal, (call) =>
      sections(wanted, async (one, room) => cut(await this.#searches.run(call, one, filters, signal), room)),
    );
    return { text, failed: served.length === 0, searched: served, read: [] };
  }

  async #fetch({ url, urls, offset }: z.output<typeof fetchArgs>, signal: AbortSignal): Promise<WebStep> {
    const wanted = listed(url, urls, "url");
    const { text, served } = await this.#threads.run(this.#scope, signal, (call) =>
      sections(wanted, async (link, room) => {
        const page = this.#longPages.get(link) ?? (await readPage(call, link, signal, this.#render));
        const { text, next } = excerpt(page, offset, room);
        if (next === undefined) return text;
        this.#longPages.set(link, page);
        return `${text}\nTo read on, call fetch_content with this url and offset ${next}.`;
      }),
    );
    return { text, failed: served.length === 0, searched: [], read: served };
  }
}

/** At most `room` characters from `offset`. If more follow, a note says so and `next` is where they start. */
export function excerpt(page: string, offset: number, room: number): { text: string; next?: number } {
  if (offset > page.length)
    throw new Error(`offset ${offset} is past the end: the page has ${page.length} characters.`);
  if (offset + room >= page.length) return { text: page.slice(offset).toWellFormed() };
  const shown = untorn(page.slice(offset, offset + room));
  const next = offset + shown.length;
  return { text: `${shown.toWellFormed()}\n\n[Characters ${offset} to ${next} of ${page.length}.]`, next };
}

/** Some models fill in both the single and the plural argument, one of them with blanks. */
function listed(one: string | undefined, many: string[] | undefined, name: string): string[] {
  const items = [...new Set([one ?? "", ...(many ?? [])])].filter((item) => item !== "");
  if (items.length === 0) throw new Error(`Give at least one ${name}.`);
  return items;
}

/** A section for each item, with its text or the reason that it has none. */
async function sections(
  items: string[],
  textOf: (item: string, room: number) => Promise<string>,
): Promise<{ text: string; served: string[] }> {
  const room = Math.floor(RESULT_CHARS / items.length);
  const results = await Promise.allSettled(items.map((item) => textOf(item, room)));
  const texts = results.map((result) => (result.status === "fulfilled" ? result.value : explain(result.reason)));
  return {
    text: items.map((item, index) => `## ${item}\n\n${texts[index]}`).join("\n\n"),
    served: items.filter((_, index) => results[index]?.status === "fulfilled"),
  };
}
