import { hash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../config/schema.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { explain } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import type { ImageFile } from "../../pi/assignment.ts";
import { imageTypeOf } from "../../pi/images.ts";
import { SHORTEST_RESULT } from "../../pi/window.ts";
import { contentsOf } from "./contents.ts";
import type { Enclosure } from "./input.ts";

interface Parts {
  config: Config;
  secrets: Secrets;
}

export interface Attachment {
  id: string;
  name: string;
  url: string;
  size: number;
  contentType: string | null;
  /** The owner sent it, so it goes in the workspace too. */
  fromOwner?: boolean;
}

export interface Received {
  enclosures: Enclosure[];
  images: ImageFile[];
  /** For the person: what was left out, and why. */
  skipped?: string;
}

const LARGEST_MB = 25;
const DOWNLOAD_TRIES = 3;
/** The most of a text that the agent gets at a time. A small window takes less. */
export const PORTION = 20_000;

/** Relative to `dataDir`. The conversation is part of it, so no other conversation can name the file. */
export function attachmentPath(conversation: string, id: string): string {
  return join("attachments", hash("sha256", conversation).slice(0, 16), id);
}

/** Downloads a message's files now, since their links expire. */
export async function receiveFiles(parts: Parts, conversation: string, attachments: Attachment[]): Promise<Received> {
  const received: Received = { enclosures: [], images: [] };
  const skipped: string[] = [];
  for (const attachment of attachments) {
    const { name } = attachment;
    const tell = (text: string): number => received.enclosures.push({ kind: "note", label: name, text });
    let copy: string | undefined;
    try {
      const bytes = await download(attachment);
      if (attachment.fromOwner) copy = await copyToWorkspace(parts, attachment, bytes);
      const read = await prepare(parts, conversation, attachment, bytes);
      if ("text" in read) received.enclosures.push(read);
      else received.images.push(read);
    } catch (error) {
      tell(`This file was skipped, because ${explain(error)}.`);
      skipped.push(plain(`${name} was skipped, because ${explain(error)}.${copy ? " It is in the workspace." : ""}`));
    }
    if (copy) tell(`A copy is in the workspace: ${copy}`);
  }
  return { ...received, skipped: skipped.length > 0 ? small(skipped.join("\n")) : undefined };
}

async function copyToWorkspace({ config }: Parts, { id, name }: Attachment, bytes: Uint8Array): Promise<string> {
  const path = join("received", id, name.replace(/[/\\\p{C}]|^\.+$/gu, "_"));
  await new Workspace(config.workDir).write(path, bytes);
  return path;
}

/** What the agent gets of a file. An image, and a text that may be cut, are kept on disk. */
async function prepare(
  { config, secrets }: Parts,
  conversation: string,
  { id, name, contentType }: Attachment,
  bytes: Uint8Array,
): Promise<Enclosure | ImageFile> {
  const path = attachmentPath(conversation, id);
  const file = join(config.dataDir, path);
  const contents = await contentsOf(bytes, contentType ?? "");
  if (contents.kind === "image") {
    await keep(file, contents.bytes);
    return { path, name, mimeType: await imageTypeOf(file) };
  }
  const text = secrets.redact(contents.text);
  if (text.length <= SHORTEST_RESULT) return { kind: "file", label: name, text };
  await keep(`${file}.txt`, text);
  return { kind: "file", label: name, text: text.slice(0, PORTION), kept: { id, length: text.length } };
}

async function download({ url, size }: Attachment): Promise<Uint8Array> {
  if (size > LARGEST_MB * 2 ** 20) throw new Error(`it is larger than the limit of ${LARGEST_MB} MB`);
  for (let tries = 1; ; tries++) {
    try {
      const response = await fetch(url, { signal: AbortSignal.timeout(MINUTE) });
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return await response.bytes();
    } catch (cause) {
      if (tries === DOWNLOAD_TRIES)
        throw new Error(`it could not be downloaded (${explain(cause)}); send it again`, { cause });
      await sleep(SECOND);
    }
  }
}

async function keep(path: string, data: Uint8Array | string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, data, { mode: 0o600, flush: true });
}
