// One conversation's page, and what an agent can do on it.
import { readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, Download, ElementHandle, Page, Request } from "playwright-core";
import { cut, oneLine } from "../text/words.ts";
import { SECOND } from "../time.ts";
import { basesOf, linksOf, screenshotOf, textOf } from "./capture.ts";
import { choose, click, type, upload, urlOf } from "./elements.ts";
import type { Logins, State } from "./logins.ts";
import {
  type Action,
  type NamedFile,
  REFUSED,
  type Rendered,
  type Settings,
  type TabId,
  type Target,
  type View,
} from "./protocol.ts";
import { Shown } from "./shown.ts";
import { linesOf } from "./snapshot.ts";

interface Parts extends Settings {
  mask(text: string): string;
  logins?: Logins;
  makeRoom(): Promise<boolean>;
}

const VIEWPORT = { width: 1280, height: 800 };
const LARGEST_DOWNLOAD = 100 * 2 ** 20;
/** For an element that is covered or disabled to become usable. */
const ELEMENT_PATIENCE = 5 * SECOND;
/** How long a page may go on changing before it is shown as it is. */
const SETTLING = { step: 100, most: 3 * SECOND, whenBlank: 5 * SECOND };
const STILL_TO_COME = /^\W*$|^.{0,300}\b(loading|please wait|enable javascript)\b.{0,300}$/is;

export class Tab {
  readonly id: TabId;
  hasCrashed = false;
  readonly #parts: Parts;
  #context: BrowserContext | undefined;
  /** The page, after the one that opened it, if any did. */
  #pages: Page[] = [];
  #state: State | undefined;
  #isActing = false;
  readonly #requests = new Set<Request>();
  #notes: string[] = [];
  #downloads: Download[] = [];
  readonly #shown = new Shown();

  constructor(id: TabId, parts: Parts) {
    this.id = id;
    this.#parts = parts;
  }

  get pages(): number {
    return Math.max(1, this.#pages.length);
  }

  async start(browser: Browser): Promise<void> {
    const { logins, timeZone } = this.#parts;
    const context = await browser.newContext({
      // Without the bypass, Chromium would go to this machine's own addresses directly.
      proxy: { server: `http://127.0.0.1:${this.id.proxyPort}`, bypass: "<-loopback>" },
      storageState: await logins?.read(),
      viewport: VIEWPORT,
      timezoneId: timeZone,
      serviceWorkers: "block",
    });
    this.#context = context;
    context.setDefaultTimeout(ELEMENT_PATIENCE);
    context.setDefaultNavigationTimeout(0);
    context.on("request", (request) => this.#requests.add(request));
    context.on("requestfinished", (request) => this.#requests.delete(request));
    context.on("requestfailed", (request) => this.#requests.delete(request));
    // The question follows from a click that was allowed, as in "Are you sure?".
    context.on("dialog", (dialog) => {
      const accepts = dialog.type() === "beforeunload" || (this.#isActing && dialog.type() !== "prompt");
      this.#note(`The page asked ${JSON.stringify(dialog.message())}, and was answered ${accepts ? "OK" : "Cancel"}.`);
      void (accepts ? dialog.accept() : dialog.dismiss()).catch(() => {});
    });
    context.on("page", (page) => this.#adopt(page));
    await context.newPage();
    this.#state = await logins?.read();
  }

  async close(): Promise<void> {
    await this.#context?.close().catch(() => {});
  }

  async closeOpener(): Promise<void> {
    if (this.#pages.length > 1) await this.#pages.shift()?.close();
  }

  async act(action: Action, room: number): Promise<View> {
    const { mask, secrets } = this.#parts;
    this.#downloads = [];
    this.#requests.clear();
    if (action.action === "screenshot") {
      const screenshot = await screenshotOf(this.#page, secrets, mask);
      return { url: mask(this.#page.url()), text: "", links: [], bases: [], downloads: [], screenshot };
    }
    if (action.action === "open") await this.#syncLogins();
    this.#isActing = "ref" in action && action.action !== "scroll";
    try {
      const saved = await this.#do(action);
      const lines = await this.#settled(action.action !== "download" && this.#downloads.length === 0);
      const downloads = [...(saved ? [saved] : []), ...(await this.#downloaded())];
      if (action.action === "download" && downloads.length === 0) this.#note("Nothing was downloaded.");
      const url = mask(this.#page.url());
      const text = this.#shown.after(action, `${this.#pages.length} ${url.replace(/#.*/, "")}`, lines, room);
      const links = [url, ...(await linksOf(this.#page)).map(([, link]) => mask(link))];
      const bases = (await basesOf(this.#page)).map(mask);
      const title = mask(oneLine(await this.#page.title().catch(() => "")));
      await this.#syncLogins();
      const about = [title && `Title: ${cut(title, 200)}`, ...this.#notes.splice(0), text];
      return { url, text: about.filter(Boolean).join("\n"), links, bases, downloads };
    } finally {
      this.#isActing = false;
    }
  }

  async target(ref: string): Promise<Target> {
    const origin = URL.parse(await urlOf(await this.#element(ref)))?.origin ?? "null";
    const label = this.#shown.lineOf(ref)?.replace(/^\W+| \[ref=.*| \[(checked|expanded|selected)[^\]]*\]/g, "");
    return { origin, label: cut(label ?? "", 80) };
  }

  async render(url: string): Promise<Rendered> {
    const status = (await this.#goTo(url))?.status() ?? 0;
    await this.#settled(true);
    return { ...(await textOf(this.#page)), status };
  }

  get #page(): Page {
    const page = this.#pages.at(-1);
    if (!page) throw new Error("The page has closed itself. Open it again.");
    return page;
  }

  /** A window that an action opens takes the page's place until it closes. Any other is an intrusion. */
  #adopt(page: Page): void {
    if (this.#pages.length > 0 && !this.#isActing) return void page.close().catch(() => {});
    if (this.#pages.push(page) > 1) this.#note("A new window has opened. back closes it.");
    if (this.#pages.length > 2) void this.closeOpener();
    void this.#parts.makeRoom();
    page.on("close", () => {
      this.#pages = this.#pages.filter((each) => each !== page);
    });
    page.on("crash", () => {
      this.hasCrashed = true;
    });
    page.on("download", (download) => this.#downloads.push(download));
  }

  /** Gives a file if the address was one that Chromium shows and does not download. */
  async #do(action: Action): Promise<NamedFile | undefined> {
    const page = this.#pages.at(-1) ?? (await (this.#context as BrowserContext).newPage());
    switch (action.action) {
      case "open":
        await this.closeOpener();
        await this.#goTo(action.url);
        break;
      case "back":
        await this.#back(page);
        break;
      case "scroll":
        await this.#scroll(action);
        break;
      case "click":
        await click(await this.#element(action.ref));
        break;
      case "type":
        await type(await this.#element(action.ref), action.text, action.origin);
        break;
      case "press":
        await (await this.#element(action.ref)).press(action.text);
        break;
      case "choose":
        await choose(await this.#element(action.ref), action.text);
        break;
      case "upload":
        await upload(page, await this.#element(action.ref), action.file);
        break;
      case "download":
        return this.#download(action);
    }
    return undefined;
  }

  async #goTo(url: string): ReturnType<Page["goto"]> {
    try {
      const response = await this.#page.goto(url, { waitUntil: "domcontentloaded" });
      if (response?.headers()[REFUSED]) throw new Error(await response.text());
      if (response && !response.ok()) this.#note(`The site answered with status ${response.status()}.`);
      if (response?.headers()["content-type"]?.includes("pdf"))
        this.#note("This is a PDF. download with its url saves it.");
      return response;
    } catch (error) {
      const { message } = error as Error;
      if (message.includes("Download is starting")) return this.#untilDownload().then(() => null);
      const code = /net::(\w+)/.exec(message)?.[1];
      if (!code) throw error;
      const why =
        code === "ERR_TUNNEL_CONNECTION_FAILED"
          ? "no connection could be made, or it leads to a private address"
          : code;
      throw new Error(`The page could not be opened: ${why}.`);
    }
  }

  async #back(page: Page): Promise<void> {
    if (this.#pages.length > 1 && (await page.evaluate("history.length")) === 1) return page.close();
    await page.goBack({ waitUntil: "domcontentloaded" });
    if (page.url() !== "about:blank") return;
    await page.goForward({ waitUntil: "domcontentloaded" });
    this.#note("There is no earlier page.");
  }

  async #download({ ref, url }: Extract<Action, { action: "download" }>): Promise<NamedFile | undefined> {
    if (ref) await click(await this.#element(ref));
    const response = url ? await this.#goTo(url) : undefined;
    if (!response) return this.#untilDownload().then(() => undefined);
    if (!response.ok()) return undefined;
    const bytes = await response.body();
    if (bytes.length > LARGEST_DOWNLOAD)
      throw new Error(`It is larger than the limit of ${LARGEST_DOWNLOAD / 2 ** 20} MB.`);
    return { name: this.#parts.mask(new URL(response.url()).pathname.split("/").at(-1) || "page.html"), bytes };
  }

  async #untilDownload(): Promise<void> {
    for (
      const until = performance.now() + ELEMENT_PATIENCE;
      this.#downloads.length === 0 && performance.now() < until;
    )
      await sleep(20);
  }

  async #downloaded(): Promise<NamedFile[]> {
    const files: NamedFile[] = [];
    for (const download of this.#downloads.splice(0, 5)) {
      const name = this.#parts.mask(download.suggestedFilename());
      const failure = await download.failure();
      const path = failure ? "" : await download.path();
      if (failure) this.#note(`${JSON.stringify(name)} was not downloaded: ${failure}.`);
      else if ((await stat(path)).size > LARGEST_DOWNLOAD)
        this.#note(`${JSON.stringify(name)} is over the limit of ${LARGEST_DOWNLOAD / 2 ** 20} MB, and was not kept.`);
      else files.push({ name, bytes: await readFile(path) });
      await download.delete().catch(() => {});
    }
    if (this.#downloads.length > 0) this.#note(`${this.#downloads.length} further downloads were not kept.`);
    return files;
  }

  /** The window moves too, for a screenshot and for pages that load more at their end. */
  async #scroll({ to, ref }: Extract<Action, { action: "scroll" }>): Promise<void> {
    if (ref) return (await this.#element(ref)).scrollIntoViewIfNeeded();
    const far = 1e6;
    const distance = {
      top: -far,
      bottom: far,
      up: -VIEWPORT.height,
      down: this.#shown.isAtEnd ? far : VIEWPORT.height,
    }[to];
    if (distance === undefined)
      return this.#page
        .getByText(to)
        .first()
        .scrollIntoViewIfNeeded({ timeout: SECOND })
        .catch(() => {});
    await this.#page.mouse.move(VIEWPORT.width / 2, VIEWPORT.height / 2);
    await this.#page.mouse.wheel(0, distance);
  }

  async #element(ref: string): Promise<ElementHandle> {
    const found = this.#shown.lineOf(ref)
      ? await this.#page
          .locator(`aria-ref=${ref}`)
          .elementHandle({ timeout: SECOND })
          .catch(() => null)
      : null;
    if (!found) throw new Error(`The page has no element ${ref} now. look gives its references.`);
    return found;
  }

  /** The page's lines, once it has stopped loading and changing. One that is still blank gets longer, if `waitsForText`. */
  async #settled(waitsForText: boolean): Promise<string[]> {
    const began = performance.now();
    for (let last: string | undefined; ; await sleep(SETTLING.step)) {
      const isOverdue = performance.now() - began > SETTLING.whenBlank;
      // A snapshot fails while the page is being replaced.
      const snapshot = await this.#page.ariaSnapshot({ mode: "ai", timeout: 0 }).catch((error: unknown) => {
        if (this.hasCrashed || isOverdue) throw error;
      });
      if (snapshot === undefined) continue;
      const isStill = (snapshot === last && this.#requests.size === 0) || performance.now() - began > SETTLING.most;
      const isBlank = waitsForText && STILL_TO_COME.test(snapshot.replace(/- generic|\[.*?\]/g, ""));
      if (isOverdue || (isStill && !isBlank)) return linesOf(this.#parts.mask(snapshot));
      last = snapshot;
    }
  }

  /** Stores what this tab has changed, and takes up the cookies that others have. */
  async #syncLogins(): Promise<void> {
    const { logins } = this.#parts;
    if (!logins || !this.#context || !this.#state) return;
    const now = await this.#context.storageState();
    const { cookies } = await logins.merge(this.#state, now);
    const own = new Set(now.cookies.map((cookie) => JSON.stringify(cookie)));
    await this.#context.addCookies(cookies.filter((cookie) => !own.has(JSON.stringify(cookie))));
    this.#state = { ...now, cookies: await this.#context.cookies() };
  }

  #note(text: string): void {
    if (this.#notes.length < 10) this.#notes.push(cut(this.#parts.mask(text), 400));
  }
}
