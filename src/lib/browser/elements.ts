// What is done to one element of a page.
import type { ElementHandle, Frame, Page } from "playwright-core";
import { SECOND } from "../time.ts";
import type { NamedFile } from "./protocol.ts";

/** A click on a frame lands inside it. A frame with no address of its own belongs to the one around it. */
export async function urlOf(element: ElementHandle): Promise<string> {
  let frame: Frame | null = (await element.contentFrame()) ?? (await element.ownerFrame());
  while (frame?.parentFrame() && !/^https?:/.test(frame.url())) frame = frame.parentFrame();
  return frame?.url() ?? "";
}

export function click(element: ElementHandle): Promise<void> {
  return usable(element.click());
}

/** A handle belongs to one document, so the page cannot be swapped between the check of `origin` and the typing. */
export async function type(field: ElementHandle, text: string, origin?: string): Promise<void> {
  if (!origin) return usable(field.fill(text));
  const actual = URL.parse(await urlOf(field))?.origin;
  if (actual !== origin)
    throw new Error(`Nothing was typed: that secret is for ${origin}, and the field is on ${actual}.`);
  // Anywhere else it could be published.
  if ((await field.evaluate((element) => element.nodeName)) !== "INPUT")
    throw new Error("Nothing was typed: a secret goes only into a one-line field.");
  await usable(field.fill(""));
  // The keyboard would type into whichever frame has just taken the focus.
  const isWhole = await field.evaluate((input, secret) => {
    input.focus();
    if (input.matches(":focus")) input.ownerDocument.execCommand("insertText", false, secret);
    // A part of a secret would not be masked.
    if (input.value !== secret) input.value = "";
    return input.value === secret;
  }, text);
  if (!isWhole) throw new Error("The field did not take the whole secret as it is, so it was emptied.");
}

export async function press(element: ElementHandle, key: string): Promise<void> {
  await element.focus();
  // Otherwise the key goes to whatever has the focus, which may be another site's frame.
  const hasFocus = await element.evaluate(
    (each) => each.ownerDocument?.hasFocus() && !/FRAME/.test(each.ownerDocument.activeElement?.nodeName ?? ""),
  );
  if (!hasFocus) throw new Error("That takes no keys. Give the ref of a field, a button or a link.");
  await element.press(key);
}

export async function choose(list: ElementHandle, option: string): Promise<void> {
  await list.selectOption(option, { timeout: SECOND }).catch(({ name }: Error) => {
    throw new Error(
      name === "TimeoutError"
        ? "It has no such option, or is disabled."
        : "That is not a plain list. Click it, and then the option.",
    );
  });
}

export async function upload(page: Page, element: ElementHandle, { name, bytes }: NamedFile): Promise<void> {
  // Playwright works the type out from the name where none is given.
  const file = { name, buffer: Buffer.from(bytes), mimeType: "" };
  if ((await element.getAttribute("type")) === "file") return element.setInputFiles(file);
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser").catch(() => Promise.reject(new Error("That was clicked, and asked for no file."))),
    click(element),
  ]);
  await chooser.setFiles(file);
}

async function usable(action: Promise<void>): Promise<void> {
  await action.catch((error: Error) => {
    if (error.name !== "TimeoutError") throw error;
    const isCovered = /intercepts pointer events/.test(error.message);
    throw new Error(
      `It could not be used: ${isCovered ? "something covers it, such as a dialog" : "it is hidden, disabled or read-only"}.`,
    );
  });
}
