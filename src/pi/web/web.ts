import type { Config } from "../../config/schema.ts";
import { type Render, readPage } from "./requests.ts";
import { Searches } from "./searches.ts";
import { isKeyless } from "./settings.ts";
import { Threads } from "./threads.ts";
import { WebTools } from "./tools.ts";

/** Calls of one `scope`, such as a conversation, may share a thread. Any other call has one to itself. */
export interface Web {
  /** Tools for one research task, which shares nothing with any other. */
  forTask(): WebTools;
  /** The readable text of one page. Throws if it cannot be read. */
  read(url: string, signal: AbortSignal, scope?: string): Promise<string>;
  /** Titles and extracts, and the URLs that they are from. Throws if the search fails. */
  search(query: string, signal: AbortSignal, scope?: string): Promise<{ text: string; urls: string[] }>;
  /** Ends the calls that are under way, and refuses later ones. */
  close(): Promise<void>;
}

/** Searches and reads the web through pi-web-access. */
export async function openWeb(config: Config, render?: Render): Promise<Web> {
  const threads = new Threads(config.web);
  const searches = new Searches(isKeyless(config.web, process.env));
  return {
    forTask: () => new WebTools(threads, searches, render),
    read: (url, signal, scope) => threads.run(scope, signal, (call) => readPage(call, url, signal, render)),
    async search(query, signal, scope) {
      const text = await threads.run(scope, signal, (call) => searches.run(call, query, {}, signal));
      // The package ends with a list of sources, in which each URL has a line of its own.
      return { text, urls: text.match(/(?<=^ +)https?:\/\/\S+$/gm) ?? [] };
    },
    close: () => threads.close(),
  };
}
