// The pictures of a report come from the workspace alone, as any file that a tool reads does.
import { dirname, isAbsolute, join } from "node:path";
import { unescape as decodeLeniently } from "node:querystring";
import { contentsOfBytes, make } from "../../lib/contents/contents.ts";
import type { Reading } from "../../lib/contents/helpers.ts";
import { LARGEST_FILE, MB } from "../../lib/contents/limits.ts";
import type { Workspace } from "../../lib/files/confined.ts";
import { explain } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { cut } from "../../lib/text/words.ts";

interface Means {
  workspace: Workspace;
  secrets: Secrets;
  reading: Reading;
}

/** Each as a PNG or JPEG, under the address that the Markdown at `path` gives it. */
export async function picturesOf(markdown: string, path: string, means: Means): Promise<Map<string, Uint8Array>> {
  const pictures = new Map<string, Uint8Array>();
  if (!markdown.includes("![")) return pictures;
  const list = await make("pictureList", markdown, means.reading);
  let size = 0;
  for (const source of JSON.parse(new TextDecoder().decode(list.bytes)) as string[]) {
    try {
      const picture = await drawn(await bytesAt(source, dirname(path), means.workspace), means);
      pictures.set(source, picture);
      size += picture.length;
    } catch (cause) {
      throw new Error(`its picture ${cut(source, 100)} was not read: ${explain(cause)}`, { cause });
    }
    if (size > LARGEST_FILE) throw new Error(`its pictures take over ${LARGEST_FILE / MB} MB; send it in parts`);
  }
  return pictures;
}

async function bytesAt(source: string, folder: string, workspace: Workspace): Promise<Buffer> {
  const [, base64, data] = /^data:[^,]*?(;base64)?,(.*)$/s.exec(source) ?? [];
  if (data) return base64 ? Buffer.from(data, "base64") : Buffer.from(decodeLeniently(data));
  const read = (name: string): Promise<Buffer> => workspace.bytes(name, LARGEST_FILE);
  const beside = (name: string): string => (isAbsolute(name) ? name : join(folder, name));
  // A name may hold a real %, and models also give the path that they gave `chart`, which starts at the workspace.
  return read(beside(decodeLeniently(source))).catch((error: unknown) =>
    read(beside(source))
      .catch(() => read(decodeLeniently(source)))
      .catch(() => Promise.reject(error)),
  );
}

async function drawn(bytes: Buffer, { secrets, reading }: Means): Promise<Uint8Array> {
  if (/^\s*</.test(bytes.toString("utf8", 0, 100)) && bytes.includes("<svg"))
    return (await make("svg", secrets.redactBytes(bytes), reading)).bytes;
  const contents = await contentsOfBytes("picture", bytes, reading);
  if (contents.kind === "image") return contents.bytes;
  throw new Error("it is no PNG, JPEG, GIF, WebP or SVG; save it as one of those");
}
