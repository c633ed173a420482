import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const NO_CHROMIUM = "chromium is not on the PATH";

export function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")]).find(existsSync);
}
