// A whole page as text, as links and as a picture.
import type { Frame, Locator, Page } from "playwright-core";
import { oneLine } from "../text/words.ts";
import { SECOND } from "../time.ts";
import { masker } from "./masking.ts";
import type { Rendered } from "./protocol.ts";

/** Whatever is asked of a frame waits until it has a document, which may be never. */
function framesOf(page: Page): Frame[] {
  return page.frames().filter((frame) => frame.url() !== "");
}

/** When its time is up, Playwright leaves out the frames that have not come, or fails if the page itself is that slow. */
export async function snapshotOf(page: Page): Promise<string> {
  const late = page.frames().filter((frame) => frame.url() === "");
  for (const parent of new Set(late.map((frame) => frame.parentFrame())))
    await parent
      ?.locator("iframe[loading=lazy]")
      .evaluateAll((all) => all.map((each) => each.removeAttribute("loading")));
  for (let timeout = late.length > 0 ? SECOND : 5 * SECOND; ; timeout *= 3) {
    try {
      return await page.ariaSnapshot({ mode: "ai", timeout });
    } catch (error) {
      if ((error as Error).name !== "TimeoutError") throw error;
    }
  }
}

/** The links of every frame, each as its words and its address. */
export async function linksOf(page: Page): Promise<[words: string, url: string][]> {
  const ofEach = framesOf(page).map((frame) =>
    frame
      .locator("a[href]")
      .evaluateAll((all) => all.map((each): [string, string] => [String(each.textContent), String(each.href)]))
      .catch(() => []),
  );
  return (await Promise.all(ofEach)).flat().filter(([, url]) => /^https?:/.test(url));
}

export async function basesOf(page: Page): Promise<string[]> {
  const ofEach = framesOf(page).map((frame) => frame.evaluate("document.baseURI").then(String, () => frame.url()));
  return [...new Set(await Promise.all(ofEach))];
}

export async function textOf(page: Page): Promise<Omit<Rendered, "status">> {
  const texts = framesOf(page).map((frame) =>
    frame
      .locator("body")
      .innerText({ timeout: SECOND })
      .catch(() => ""),
  );
  const links = (await linksOf(page)).flatMap(([words, url]) => (words.trim() ? `- ${oneLine(words)}: ${url}` : []));
  return {
    title: oneLine(await page.title()),
    text: (await Promise.all(texts)).join("\n\n").trim(),
    links: [...new Set(links)],
    asksForPassword: (await page.locator("input[type=password]:visible").count()) > 0,
  };
}

export async function secretFieldsOf(page: Page, secrets: string[]): Promise<Locator[]> {
  const mask = masker(secrets);
  const ofEach = (secrets.length > 0 ? framesOf(page) : []).map(async (frame) => {
    const fields = frame.locator("input:not([type=hidden]), textarea");
    const values = await fields.evaluateAll((all) => all.map((each) => each.value));
    return values.flatMap((value, at) => (mask(value) === value ? [] : fields.nth(at)));
  });
  return (await Promise.all(ofEach)).flat();
}

/** A picture cannot be masked afterwards, so whatever shows a secret is painted over first. */
export async function screenshotOf(page: Page, secrets: string[]): Promise<Buffer> {
  const covers = await secretFieldsOf(page, secrets);
  for (const frame of secrets.length > 0 ? framesOf(page) : []) {
    // A secret is searched for only in a page that has it already.
    const text = await frame.locator("*").evaluateAll((all) =>
      all
        .map((each) => (each.shadowRoot ?? (each.parentNode?.nodeType === 9 ? each : null))?.textContent)
        .join(" ")
        .toLowerCase(),
    );
    covers.push(
      ...secrets.filter((secret) => text.includes(secret.toLowerCase())).map((secret) => frame.getByText(secret)),
    );
  }
  return page.screenshot({ mask: covers, maskColor: "#888", timeout: 0 });
}
