import { existsSync } from "node:fs";
import { findProgram } from "../programs.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome-stable", "google-chrome"];
const ON_MACOS = ["Google Chrome", "Chromium"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

export const HOW_TO_GET_A_BROWSER =
  "Install Chromium (sudo apt-get install chromium) or Google Chrome, or set browser.path, and restart the bot.";

/** The machine's own Chrome or Chromium. A `configured` one that is not there has no stand-in. */
export function findBrowser(configured?: string): string | undefined {
  const candidates = configured ? [configured] : [...NAMES.flatMap((name) => findProgram(name) ?? []), ...ON_MACOS];
  return candidates.find((path) => existsSync(path));
}
