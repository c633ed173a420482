// One conversation's page, and what an agent can do on it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, ElementHandle, Page, Request } from "playwright-core";
import { cut, oneLine } from "../text/words.ts";
import { SECOND } from "../time.ts";
import { basesOf, linksOf, screenshotOf, secretFieldsOf, snapshotOf, textOf } from "./capture.ts";
import { Downloads, savingAll } from "./downloads.ts";
import { choose, click, press, type, upload, urlOf } from "./elements.ts";
import { type Logins, type State, withStorageOf } from "./logins.ts";
import { type Action, REFUSED, type Rendered, type Settings, type TabId, type Target, type View } from "./protocol.ts";
import { Shown } from "./shown.ts";
import { linesOf } from "./snapshot.ts";

interface Parts extends Settings {
  mask(text: string): string;
  logins?: Logins;
  makeRoom(): Promise<boolean>;
}

const VIEWPORT = { width: 1280, height: 800 };
/** For an element that is covered or disabled to become usable. */
const ELEMENT_PATIENCE = 5 * SECOND;
/** How long a page may go on changing before it is shown as it is. */
const SETTLING = { step: 100, whenRestless: SECOND, most: 3 * SECOND, whenBlank: 5 * SECOND };
const STILL_TO_COME = /^\W*$|^.{0,300}\b(loading|please wait|enable javascript)\b.{0,300}$/is;
const MEANINGS: Record<string, string> = {
  ERR_TUNNEL_CONNECTION_FAILED: "no connection could be made, or it leads to a private address",
  ERR_INVALID_AUTH_CREDENTIALS: "it needs a login by HTTP authentication, and secrets go only into a page's fields",
  ERR_CERT_AUTHORITY_INVALID: "its certificate is self-signed, or from an authority that this machine does not trust",
};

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
  readonly #downloads: Downloads;
  #words: string | undefined;
  readonly #shown = new Shown();

  constructor(id: TabId, parts: Parts) {
    this.id = id;
    this.#parts = parts;
    this.#downloads = new Downloads(parts.mask, (text) => this.#note(text));
  }

  get pages(): number {
    return Math.max(1, this.#pages.length);
  }

  async start(browser: Browser): Promise<void> {
    const { logins, timeZone } = this.#parts;
    this.#state = await logins?.read();
    const context = await browser.newContext({
      // Without the bypass, Chromium would go to this machine's own addresses directly.
      proxy: { server: `http://127.0.0.1:${this.id.proxyPort}`, bypass: "<-loopback>" },
      storageState: this.#state,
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
  }

  async close(): Promise<void> {
    await this.#context?.close().catch(() => {});
  }

  async closeOpener(): Promise<void> {
    if (this.#pages.length > 1) await this.#pages.shift()?.close();
  }

  async act(action: Action, room: number): Promise<View> {
    const { mask, secrets } = this.#parts;
    using _ = this.#downloads.accept();
    const before = this.#pages.slice();
    this.#requests.clear();
    if (action.action === "screenshot") {
      const screenshot = await screenshotOf(this.#page, secrets);
      return { url: mask(this.#page.url()), text: "", links: [], bases: [], downloads: [], screenshot };
    }
    if (action.action === "open") {
      this.#words = undefined;
      await this.#syncLogins();
    }
    this.#isActing = "ref" in action && action.action !== "scroll";
    try {
      await this.#do(action);
      const contentType = await this.#page.evaluate("document.contentType").catch(() => "");
      const isFile = /^(application\/pdf|image|audio|video)/.test(String(contentType));
      if (isFile) this.#note(`This is a file (${contentType}). download with its url saves it.`);
      const lines = await this.#settled(!isFile && action.action !== "download" && !this.#downloads.hasAny);
      const downloads = await this.#downloads.files();
      if (this.#pages.length > 1 && !before.includes(this.#page))
        this.#note("A new window has opened. back closes it.");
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
    if (this.#pages.length > 0 && !this.#isActing) {
      this.#note("The page opened a window between steps, which was closed.");
      return void page.close().catch(() => {});
    }
    this.#pages.push(page);
    if (this.#pages.length > 2) void this.closeOpener();
    void this.#parts.makeRoom();
    page.on("close", () => {
      this.#pages = this.#pages.filter((each) => each !== page);
    });
    page.on("crash", () => {
      this.hasCrashed = true;
    });
    void this.#downloads.watch(page).catch(() => {});
  }

  async #do(action: Action): Promise<void> {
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
        // An edited secret would no longer be masked, and a copied one could be pasted anywhere.
        if (!/^(Enter|Tab|Escape)$/.test(action.text) && (await secretFieldsOf(page, this.#parts.secrets)).length > 0)
          throw new Error("While a field holds a secret, only Enter, Tab and Escape are pressed.");
        await press(await this.#element(action.ref), action.text);
        break;
      case "choose":
        await choose(await this.#element(action.ref), action.text);
        break;
      case "upload":
        await upload(page, await this.#element(action.ref), action.file);
        break;
      case "download":
        await this.#download(action);
    }
  }

  async #goTo(url: string): ReturnType<Page["goto"]> {
    try {
      const response = await this.#page.goto(url, { waitUntil: "domcontentloaded" });
      if (response?.headers()[REFUSED]) throw new Error(await response.text());
      if (response && !response.ok()) this.#note(`The site answered with status ${response.status()}.`);
      return response;
    } catch (error) {
      const { message } = error as Error;
      if (message.includes("Download is starting")) return this.#downloads.untilOne().then(() => null);
      const code = /net::(\w+)/.exec(message)?.[1];
      if (!code) throw error;
      throw new Error(`The page could not be opened: ${MEANINGS[code] ?? code}.`);
    }
  }

  async #back(page: Page): Promise<void> {
    if (this.#pages.length > 1 && (await page.evaluate("history.length")) === 1) return page.close();
    await page.goBack({ waitUntil: "domcontentloaded" });
    if (page.url() !== "about:blank") return;
    await page.goForward({ waitUntil: "domcontentloaded" });
    this.#note("There is no earlier page.");
  }

  async #download({ ref, url }: Extract<Action, { action: "download" }>): Promise<void> {
    const page = this.#page;
    await using _ = await savingAll(page, !ref);
    if (!ref) return void (await this.#goTo(url ?? ""));
    await click(await this.#element(ref));
    const hasWindow = (): boolean => this.#page !== page && /^https?:/.test(this.#page.url());
    await this.#downloads.untilOne(hasWindow);
    if (this.#downloads.hasAny || !hasWindow()) return;
    // A new window is out of reach until it has shown its file.
    const opened = this.#page;
    if ((await opened.evaluate("document.contentType")) === "text/html") return this.#downloads.untilOne();
    await opened.close();
    await this.#goTo(opened.url());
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
    const [began, known] = [performance.now(), this.#words];
    for (let last: string | undefined; ; await sleep(SETTLING.step)) {
      const isOverdue = performance.now() - began > SETTLING.whenBlank;
      // A snapshot fails while the page is being replaced.
      const snapshot = await snapshotOf(this.#page).catch((error: unknown) => {
        if (this.hasCrashed || isOverdue) throw error;
      });
      if (snapshot === undefined) continue;
      const waited = performance.now() - began;
      const isStill =
        this.#requests.size > 0 ? waited > SETTLING.most : snapshot === last || waited > SETTLING.whenRestless;
      const words = snapshot.replace(/- generic| ?\[.*?\]/g, "");
      // What the last step has waited out is the page's own text.
      const isBlank = waitsForText && words !== known && STILL_TO_COME.test(words);
      if (isOverdue || (isStill && !isBlank)) {
        this.#words = words;
        return linesOf(this.#parts.mask(snapshot));
      }
      last = snapshot;
    }
  }

  /** Stores what this tab has changed, and takes up the cookies that others have. */
  async #syncLogins(): Promise<void> {
    const { logins } = this.#parts;
    if (!logins || !this.#context || !this.#state) return;
    const origins = await withStorageOf(this.#pages, this.#state.origins, this.#isActing);
    const now = { cookies: await this.#context.cookies(), origins };
    const { cookies } = await logins.merge(this.#state, now);
    const own = new Set(now.cookies.map((cookie) => JSON.stringify(cookie)));
    await this.#context.addCookies(cookies.filter((cookie) => !own.has(JSON.stringify(cookie))));
    this.#state = { ...now, cookies: await this.#context.cookies() };
  }

  #note(text: string): void {
    if (this.#notes.length < 10) this.#notes.push(cut(this.#parts.mask(text), 400));
  }
}
