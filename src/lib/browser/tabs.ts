// Chromium and its tabs, within the limits on pages, time and memory. Each tab is a context of its own.
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { type Browser, chromium } from "playwright-core";
import { atMost, deadline, lazy, untilAborted } from "../async.ts";
import { unlessThrown } from "../problem.ts";
import { SECOND } from "../time.ts";
import { Logins } from "./logins.ts";
import type { Action, Methods, Rendered, Settings, TabId, Target, View } from "./protocol.ts";
import { Tab } from "./tab.ts";

const MOST_PAGES = 3;
const CLOSED = "No page is open: it may have been closed, after five idle minutes or to make room. Open it again.";

export class Tabs implements Methods {
  readonly #settings: Settings;
  readonly #mask: (text: string) => string;
  readonly #logins: Logins;
  readonly #browser: ReturnType<typeof lazy<Browser>>;
  /** The one that was used longest ago comes first. */
  readonly #tabs = new Map<string, Tab>();
  readonly #busy = new Set<string>();
  readonly #atOnce = pLimit(MOST_PAGES);
  readonly #lines = new Map<string, LimitFunction>();

  constructor(settings: Settings, mask: (text: string) => string, onCrash: () => void) {
    this.#settings = settings;
    this.#mask = mask;
    this.#logins = new Logins(settings.loginsFile);
    this.#browser = lazy(async () => {
      const browser = (await launch(settings)).on("disconnected", onCrash);
      void watchMemory(browser, settings.memoryMb).catch(() => {});
      return browser;
    });
  }

  act(id: TabId, action: Action, room: number): Promise<View> {
    return this.#using(id.key, async () => {
      const tab = "url" in action && action.url ? await this.#open(id) : this.#tabs.get(id.key);
      // Someone of another tier may have opened it.
      if (!tab || tab.id.signedIn !== id.signedIn || tab.id.proxyPort !== id.proxyPort) throw new Error(CLOSED);
      return tab.act(action, room);
    });
  }

  target({ key, signedIn }: Omit<TabId, "proxyPort">, ref: string): Promise<Target> {
    return this.#using(key, async () => {
      const tab = this.#tabs.get(key);
      // A card would quote the owner's page to someone else.
      if (tab?.id.signedIn !== signedIn) throw new Error(CLOSED);
      return tab.target(ref);
    });
  }

  render(url: string, proxyPort: number): Promise<Rendered> {
    const key = crypto.randomUUID();
    return this.#using(key, async () => {
      try {
        return await (await this.#open({ key, proxyPort, signedIn: false })).render(url);
      } finally {
        await this.closeTab(key);
      }
    });
  }

  async closeTab(key: string): Promise<void> {
    const tab = this.#tabs.get(key);
    this.#tabs.delete(key);
    if (tab) await atMost(3 * SECOND, tab.close());
  }

  async close(): Promise<void> {
    await (await this.#browser.loaded())?.close();
  }

  /** A tab's calls take turns. One that runs out of time has its tab closed, which ends the page's process and no other. */
  #using<T>(key: string, work: () => Promise<T>): Promise<T> {
    const { seconds } = this.#settings;
    const line = this.#lines.get(key) ?? pLimit(1);
    this.#lines.set(key, line);
    const run = async (): Promise<T> => {
      using timeUp = deadline(seconds * SECOND);
      this.#busy.add(key);
      try {
        return await untilAborted(work(), timeUp.signal);
      } catch (error) {
        const hasCrashed = this.#tabs.get(key)?.hasCrashed;
        if (!timeUp.signal.aborted && !hasCrashed) throw error;
        await this.closeTab(key);
        const cause = hasCrashed
          ? "crashed, or took more memory than the browser may have"
          : `did not answer within ${seconds} seconds`;
        throw new Error(`The page ${cause}, so it was closed.`);
      } finally {
        this.#busy.delete(key);
        const tab = this.#tabs.get(key);
        if (tab && this.#tabs.delete(key)) this.#tabs.set(key, tab);
        if (line.pendingCount === 0) this.#lines.delete(key);
      }
    };
    return line(() => this.#atOnce(run));
  }

  async #open(id: TabId): Promise<Tab> {
    const known = this.#tabs.get(id.key);
    if (known && known.id.signedIn === id.signedIn && known.id.proxyPort === id.proxyPort && !known.hasCrashed)
      return known;
    await this.closeTab(id.key);
    const browser = await this.#browser();
    const logins = id.signedIn ? this.#logins : undefined;
    const tab = new Tab(id, { ...this.#settings, mask: this.#mask, logins, makeRoom: () => this.#makeRoom() });
    this.#tabs.set(id.key, tab);
    await this.#makeRoom();
    await tab.start(browser).catch(async (error: unknown) => {
      await this.closeTab(id.key);
      throw error;
    });
    return tab;
  }

  /** Closes the idle tabs that were used longest ago. Returns whether the pages are then within the limit. */
  async #makeRoom(): Promise<boolean> {
    const isWithin = (): boolean => this.#tabs.values().reduce((sum, { pages }) => sum + pages, 0) <= MOST_PAGES;
    for (const key of [...this.#tabs.keys()]) if (!isWithin() && !this.#busy.has(key)) await this.closeTab(key);
    for (const tab of this.#tabs.values()) if (!isWithin()) await tab.closeOpener();
    return isWithin();
  }
}

function launch({ executablePath }: Settings): Promise<Browser> {
  return chromium
    .launch({
      executablePath,
      // Chromium will not start as root with it.
      chromiumSandbox: process.getuid?.() !== 0,
      // Each tab has a real proxy. What Chromium sends on its own account goes nowhere.
      proxy: { server: "http://127.0.0.1:9", bypass: "<-loopback>" },
      // WebRTC's UDP would go past any proxy.
      args: [
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
        "--disable-gpu",
        "--js-flags=--max-old-space-size=512",
      ],
      timeout: 20 * SECOND,
    })
    .catch((cause: Error) => {
      if (!/sandbox/i.test(cause.message.replace(/<launching>.*/, "")))
        throw new Error(`${executablePath} could not be started: ${cause.message.split("\n")[0]}`);
      const fix = "Allow unprivileged user namespaces, or install Debian's chromium-sandbox or Google Chrome.";
      throw new Error(`Chromium could not start its own sandbox, and is not run without. ${fix}`);
    });
}

/** Ends the largest page's process while all of Chromium's take too much. Only Linux tells their sizes so cheaply. */
async function watchMemory(browser: Browser, limitMb: number): Promise<void> {
  if (process.platform !== "linux") return;
  const session = await browser.newBrowserCDPSession();
  for (; browser.isConnected(); await sleep(SECOND / 4)) {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const sized = await Promise.all(
      processInfo.map(async ({ id, type }) => {
        const status = await readFile(`/proc/${id}/status`, "utf8").catch(() => "");
        const kilobytes = [...status.matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm)].reduce(
          (sum, [, each]) => sum + Number(each),
          0,
        );
        return { id, type, mb: kilobytes / 1024 };
      }),
    );
    const [largest] = sized.filter(({ type }) => type === "renderer").sort((a, b) => b.mb - a.mb);
    if (largest?.mb && sized.reduce((sum, { mb }) => sum + mb, 0) > limitMb)
      unlessThrown(() => process.kill(largest.id, "SIGKILL"));
  }
}
