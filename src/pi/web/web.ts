import type { Config } from "../../config/schema.ts";
import { readPage } from "./requests.ts";
import { Threads } from "./threads.ts";
import { excerpt, RESULT_CHARS, TaskTools, type WebTools } from "./tools.ts";

export type { WebStep, WebTools } from "./tools.ts";

export interface Web {
  /** Tools for one research task, which shares nothing with any other. */
  forTask(): WebTools;
  /** The readable text of one page, or the start of a long one. Throws if it cannot be read. */
  read(url: string, signal: AbortSignal): Promise<string>;
  /** Ends the calls that are under way, and refuses later ones. */
  close(): Promise<void>;
}

/** Searches and reads the web through pi-web-access. */
export async function openWeb(config: Config): Promise<Web> {
  const threads = new Threads(config.web);
  return {
    forTask: () => new TaskTools(threads),
    async read(url, signal) {
      const page = await threads.run(signal, (call) => readPage(call, url));
      return excerpt(page, 0, RESULT_CHARS).text;
    },
    close: () => threads.close(),
  };
}
