import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Whether `path` is `folder` or lies beneath it. Compares names only, so resolve links first. */
export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** Where `path` really is, or would be once created. Fails with ENOENT at a link that leads nowhere. */
export async function realLocation(path: string): Promise<string> {
  const absolute = resolve(path);
  const entry = await lstat(absolute).catch(() => undefined);
  if (entry || dirname(absolute) === absolute) return realpath(absolute);
  return join(await realLocation(dirname(absolute)), basename(absolute));
}
