// From loading a console page afresh in Chromium until its content is there. The memory is the console's.
import { chromium, type Page } from "playwright-core";
import { findChromium, NO_CHROMIUM } from "../../test/support/chromium.ts";
import { startConsole } from "../../test/support/console.ts";
import type { Site } from "./site.ts";
import { elapsed, type Group } from "./timing.ts";

/** Each address, what shows that it is ready, and what is large about it. */
const PAGES = {
  "/": [".tile", "200 agents"],
  "/conversations": [".entry", "200 agents"],
  "/conversations?q=mi+son": [".entry", "50,000 messages"],
  "/conversations/discord:agent-0": [".turn-link", "10,000 turns"],
  "/conversations/discord:agent-0?before=9": [".turn-link", "10,000 turns"],
  "/turns/8": [".message"],
  "/chat": [".entry", "200 agents"],
  "/chat/agent-1": [".composer"],
  "/agents": [".entry", "200 agents"],
  "/agents/agent-1": ["textarea", "200 skills"],
  "/new/agent": ["textarea"],
  "/new/group": [".fields"],
  "/usage": [".columns", "30 days"],
  "/usage?days=365": [".columns", "A year"],
  "/library": [".entry"],
  "/library/files/notes/0": [".entry", "1,000 files"],
  "/library/files/notes/0/0.md": ["pre"],
  "/library/memories": [".entry", "4,900 memories"],
  "/library/team-memories": [".entry", "500 memories"],
  "/library/knowledge": [".entry", "10,000 documents"],
  "/library/schedules": [".entry", "500 schedules"],
  "/library/triggers": [".entry"],
  "/library/skills": [".entry", "200 skills"],
  "/health": [".entry .badge"],
};

const tabs = new WeakMap<Site, Page>();

async function visit(page: Page, path: string): Promise<void> {
  await page.goto(new URL(path, page.url()).href, { waitUntil: "commit" });
  // Playwright's own waits look only now and then.
  await page.waitForFunction((selector) => document.querySelector(selector) !== null, PAGES[path][0]);
}

export const pages: Group = {
  async open(site) {
    const { link, command } = await startConsole(site.stage);
    const browser = await chromium.launch({ executablePath: findChromium() });
    tabs.set(site, await browser.newPage());
    await tabs.get(site).goto(link);
    const bot = site.watched;
    site.watched = command;
    return {
      async [Symbol.asyncDispose]() {
        site.watched = bot;
        await Promise.all([browser.close(), command.end("SIGTERM")]);
      },
    };
  },
  cases: Object.entries(PAGES).map(([path, [, large]]) => ({
    name: `page ${path}`,
    covers: path,
    large,
    lacks: findChromium() ? undefined : NO_CHROMIUM,
    prepare: async (site) => () => elapsed(() => visit(tabs.get(site), path)),
  })),
  /** The sections and the library's tabs. Its first tab is the library's own page. */
  async offered(site) {
    const page = tabs.get(site);
    await visit(page, "/library");
    const links = await page.locator("nav a, .tabs a").evaluateAll((all) => all.map(({ pathname }) => pathname));
    return links.filter((path) => path !== "/library/files");
  },
};
