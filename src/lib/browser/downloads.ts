// The files that a tab's steps download.
import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Download, Page } from "playwright-core";
import { SECOND } from "../time.ts";
import type { NamedFile } from "./protocol.ts";

const LARGEST = 100 * 2 ** 20;
const MOST = 5;
const PATIENCE = 5 * SECOND;

export class Downloads {
  readonly #mask: (text: string) => string;
  readonly #note: (text: string) => void;
  /** Undefined between steps, when nobody would collect them. */
  #started: Download[] | undefined;
  readonly #tooLarge = new Set<Download>();

  constructor(mask: (text: string) => string, note: (text: string) => void) {
    this.#mask = mask;
    this.#note = note;
  }

  get hasAny(): boolean {
    return Boolean(this.#started?.length);
  }

  /** Lasts for one step. */
  accept(): Disposable {
    this.#started = [];
    return {
      [Symbol.dispose]: () => {
        for (const download of this.#started ?? []) void discard(download);
        this.#started = undefined;
        this.#tooLarge.clear();
      },
    };
  }

  async watch(page: Page): Promise<void> {
    page.on("download", (download) => {
      if (this.#started && this.#started.length < MOST) return void this.#started.push(download);
      this.#note(`A download was not kept: ${this.#started ? "there were too many" : "it began between steps"}.`);
      void discard(download);
    });
    // Playwright tells a size only at the end, which may never come.
    const session = await page.context().newCDPSession(page);
    const urls = new Map<string, string>();
    session.on("Page.downloadWillBegin", ({ guid, url }) => urls.set(guid, url));
    session.on("Page.downloadProgress", ({ guid, receivedBytes, totalBytes }) => {
      const download = this.#started?.find((each) => each.url() === urls.get(guid));
      if (!download || Math.max(receivedBytes, totalBytes) <= LARGEST) return;
      this.#tooLarge.add(download);
      void discard(download);
    });
    await session.send("Page.enable");
  }

  /** Gives up early once `isOver`. */
  async untilOne(isOver = () => false): Promise<void> {
    for (const until = performance.now() + PATIENCE; !this.hasAny && !isOver() && performance.now() < until; )
      await sleep(20);
  }

  async files(): Promise<NamedFile[]> {
    const files: NamedFile[] = [];
    for (const download of this.#started ?? []) {
      const name = this.#mask(download.suggestedFilename());
      const path = await download.path().catch(() => undefined);
      if (this.#tooLarge.has(download) || (path && (await stat(path)).size > LARGEST))
        this.#note(`${JSON.stringify(name)} is over the limit of ${LARGEST / 2 ** 20} MB, and was not kept.`);
      else if (path) files.push({ name, bytes: this.#masked(await readFile(path)) });
      else this.#note(`${JSON.stringify(name)} was not downloaded: the transfer broke off.`);
    }
    return files;
  }

  /** Only text, since a mask would break any other file. */
  #masked(bytes: Buffer): Buffer {
    return isUtf8(bytes) ? Buffer.from(this.#mask(bytes.toString())) : bytes;
  }
}

/** Has Chromium save what it would show, such as a PDF, byte for byte. Pages too, if `evenPages`. */
export async function savingAll(page: Page, evenPages: boolean): Promise<AsyncDisposable> {
  const session = await page.context().newCDPSession(page);
  const { id } = (await session.send("Page.getFrameTree")).frameTree.frame;
  session.on("Fetch.requestPaused", ({ requestId, frameId, responseStatusCode, responseHeaders = [] }) => {
    const header = (wanted: string): string =>
      responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value ?? "";
    const saves =
      frameId === id && responseStatusCode === 200 && (evenPages || !header("content-type").includes("html"));
    const value = header("content-disposition").replace(/^(inline|attachment|$)/i, "attachment");
    const others = responseHeaders.filter(({ name }) => name.toLowerCase() !== "content-disposition");
    const changes = { responseCode: 200, responseHeaders: [...others, { name: "content-disposition", value }] };
    session
      .send("Fetch.continueResponse", { requestId, ...(saves && changes) })
      .catch(() => session.send("Fetch.continueRequest", { requestId }));
  });
  await session.send("Fetch.enable", { patterns: [{ resourceType: "Document", requestStage: "Response" }] });
  return { [Symbol.asyncDispose]: () => session.detach().catch(() => {}) };
}

async function discard(download: Download): Promise<void> {
  await download
    .cancel()
    .then(() => download.delete())
    .catch(() => {});
}
