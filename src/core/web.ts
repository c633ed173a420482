import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import { lazy } from "../lib/async.ts";
import type { Browser } from "../lib/browser/browser.ts";
import { findBrowser } from "../lib/browser/find.ts";
import type { Timers } from "../lib/timers.ts";
import type { Web } from "../pi/web/web.ts";
import type { Store } from "../store/store.ts";
import type { Inbox } from "./inbox/inbox.ts";
import { KnownLinks, scopesOf } from "./inbox/known-links.ts";
import { pageOf } from "./inbox/links.ts";
import type { Turn } from "./records/turn.ts";

export const NOT_KNOWN =
  "Refused: open only a URL that a person wrote in this conversation, or that a search result, a page, an event or an approved schedule gave, exactly as written.";

/** The web as turns may use it. Untrusted text can ask an agent to put private text in a URL, so a URL must have been there before. */
export class WebAccess {
  readonly links: KnownLinks;
  readonly client: ReturnType<typeof lazy<Web>>;
  /** Undefined where the machine has none. */
  readonly browser: ReturnType<typeof lazy<Browser>> | undefined;

  constructor(parts: { config: Config; store: Store; inbox: Inbox; timers: Timers }) {
    const { config, timers } = parts;
    const executablePath = findBrowser(config.browser.path);
    const browser = executablePath === undefined ? undefined : lazy(() => openBrowser(executablePath, config, timers));
    const render = browser && (async (url: string, signal: AbortSignal) => (await browser()).render(url, signal));
    this.links = new KnownLinks(parts);
    this.browser = browser;
    this.client = lazy(async () => (await import("../pi/web/web.ts")).openWeb(config, render));
  }

  /** Whether a link, exactly as it is, has been there before in the turn's work. */
  isGiven(link: string, { conversation, plan }: Turn): Promise<boolean> {
    return this.links.has(scopesOf(conversation.id, plan.context), link);
  }

  /** The page that is meant. Throws unless the turn may open it. */
  async admit(url: string, turn: Turn): Promise<string> {
    const page = pageOf(/^[a-z]+:\/\//i.test(url.trim()) ? url : `https://${url.trim()}`);
    if (!page || !(await this.isGiven(page, turn))) throw new Error(NOT_KNOWN);
    return page;
  }

  /** A page's whole text, which is untrusted. */
  async read(
    written: string,
    { turn, signal }: { turn: Turn; signal: AbortSignal },
  ): Promise<{ url: string; text: string }> {
    const url = await this.admit(written, turn);
    // A page's scripts can read what follows the #, so that must have been given too. An app's route is often there.
    const part = url + (/#.+/.exec(written.trim())?.[0] ?? "");
    const isGiven = part !== url && (await this.isGiven(new URL(part).href, turn));
    // Before the reading, since a failure quotes the server too.
    turn.distrust();
    return { url, text: await (await this.client()).read(isGiven ? part : url, signal, turn.conversation.id) };
  }

  async close(): Promise<void> {
    await Promise.all([await this.client.loaded(), await this.browser?.loaded()].map((each) => each?.close()));
  }
}

async function openBrowser(executablePath: string, config: Config, timers: Timers): Promise<Browser> {
  const { Browser } = await import("../lib/browser/browser.ts");
  const { browser, dataDir, timeZone, web } = config;
  const secrets = Object.values(browser.secrets).map(({ value }) => value);
  const loginsFile = join(dataDir, "browser", "logins.json");
  const { seconds, memoryMb } = browser;
  return new Browser({ executablePath, loginsFile, secrets, timeZone, seconds, memoryMb }, web.allowRanges, timers);
}
