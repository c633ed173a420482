import { isUtf8 } from "node:buffer";
import { readdir, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import type { Context } from "hono";
import type { Core } from "../../../core/core.ts";
import type { FileToSend } from "../../../core/outbox/outbox.ts";
import { MB } from "../../../lib/contents/limits.ts";
import { Workspace } from "../../../lib/files/confined.ts";
import { isWithin, realLocation } from "../../../lib/paths.ts";
import { type FileView, imageType } from "./views.ts";

export const LARGEST_TEXT = MB / 4;
const LARGEST_DOWNLOAD = 100 * MB;

export function textOf(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

export async function fileView({ workspaces }: Core, path: string): Promise<FileView> {
  const root = await realLocation(workspaces.team.workDir);
  const location = await realLocation(resolve(root, path));
  const stats = isWithin(root, location) ? await stat(location).catch(() => undefined) : undefined;
  if (location === root && !stats) return { entries: [] };
  if (stats?.isDirectory()) {
    const found = await readdir(location, { withFileTypes: true });
    const entries = found.map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }));
    return { entries: entries.sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || a.name.localeCompare(b.name)) };
  }
  if (stats && stats.size > LARGEST_TEXT) return { size: stats.size };
  const bytes = await new Workspace(root).bytes(path, LARGEST_TEXT);
  return { size: bytes.length, text: textOf(bytes) };
}

export async function readDownload(folder: string, path: string): Promise<FileToSend> {
  return { name: basename(path), bytes: await new Workspace(folder).bytes(path, LARGEST_DOWNLOAD) };
}

/** Every file leaves through here, where secrets are masked. */
export function download(c: Context, { secrets }: Core, { name, bytes }: FileToSend): Response {
  const type = imageType(name);
  const saveAs = encodeURIComponent(secrets.redact(name)).replaceAll("'", "%27");
  return c.body(new Uint8Array(secrets.redactBytes(bytes)), 200, {
    "content-type": type ?? "application/octet-stream",
    "content-disposition": `${type ? "inline" : "attachment"}; filename*=UTF-8''${saveAs}`,
  });
}
