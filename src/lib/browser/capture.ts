// A whole page as text, as links and as a picture.
import type { Locator, Page } from "playwright-core";
import { oneLine } from "../text/words.ts";
import { SECOND } from "../time.ts";
import type { Rendered } from "./protocol.ts";

/** The links of every frame, each as its words and its address. */
export async function linksOf(page: Page): Promise<[words: string, url: string][]> {
  const ofEach = page.frames().map((frame) =>
    frame
      .locator("a[href]")
      .evaluateAll((all) => all.map((each): [string, string] => [String(each.textContent), String(each.href)]))
      .catch(() => []),
  );
  return (await Promise.all(ofEach)).flat().filter(([, url]) => /^https?:/.test(url));
}

export async function basesOf(page: Page): Promise<string[]> {
  const ofEach = page.frames().map((frame) => frame.evaluate("document.baseURI").then(String, () => frame.url()));
  return [...new Set(await Promise.all(ofEach))];
}

export async function textOf(page: Page): Promise<Omit<Rendered, "status">> {
  const texts = page.frames().map((frame) =>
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

/** A picture cannot be masked afterwards, so whatever shows a secret is painted over first. */
export async function screenshotOf(page: Page, secrets: string[], mask: (text: string) => string): Promise<Buffer> {
  const covers: Locator[] = [];
  for (const frame of secrets.length > 0 ? page.frames() : []) {
    const fields = frame.locator("input, textarea");
    const values = await fields.evaluateAll((all) => all.map((each) => each.value));
    covers.push(...values.flatMap((value, at) => (mask(value) === value ? [] : fields.nth(at))));
    // A secret is searched for only in a page that has it already.
    const text = ((await frame.locator(":root").textContent()) ?? "").toLowerCase();
    covers.push(
      ...secrets.filter((secret) => text.includes(secret.toLowerCase())).map((secret) => frame.getByText(secret)),
    );
  }
  return page.screenshot({ mask: covers, maskColor: "#888", timeout: 0 });
}
