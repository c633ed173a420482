import { hash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Speaker } from "../people/access.ts";
import { explain } from "../runtime/problem.ts";
import { MINUTE, SECOND } from "../runtime/time.ts";
import { plain } from "../text/fence.ts";
import { small } from "../text/words.ts";
import type { Conversation } from "../turns/conversations.ts";
import type { Core } from "../turns/core.ts";
import type { Enclosure, ImageFile } from "../turns/input.ts";
import { Workspace } from "../workspace/files.ts";
import { contentsOf } from "./contents.ts";

export interface Attachment {
  id: string;
  name: string;
  url: string;
  size: number;
  contentType: string | null;
}

export interface Received {
  enclosures: Enclosure[];
  images: ImageFile[];
  /** For the person: what was left out, and why. */
  skipped?: string;
}

const LARGEST_MB = 25;
const DOWNLOAD_TRIES = 3;
/** How much of a text the agent gets at a time. */
const PORTION = 20_000;

/** Relative to `dataDir`. The conversation is part of it, so no other conversation can name the file. */
export function attachmentPath(conversation: string, id: string): string {
  return join("attachments", hash("sha256", conversation).slice(0, 16), id);
}

/** A portion of a text, which says how to get the next. */
export function portionOf(text: string, id: string, offset: number): string {
  const end = offset + PORTION;
  const portion = text.slice(offset, end).toWellFormed();
  if (end >= text.length) return portion;
  return `${portion}\n[Cut at character ${end} of ${text.length}. Read on with attachment_read {"id": "${id}", "offset": ${end}}.]`;
}

/** Downloads a message's files now, since their links expire. */
export async function receiveFiles(
  { config, secrets }: Core,
  conversation: Conversation,
  sender: Speaker,
  attachments: Attachment[],
): Promise<Received> {
  const received: Received = { enclosures: [], images: [] };
  const skipped: string[] = [];
  for (const attachment of attachments) {
    const { id, name } = attachment;
    const path = attachmentPath(conversation.id, id);
    const tell = (text: string): number => received.enclosures.push({ kind: "note", label: name, text });
    try {
      const bytes = await download(attachment);
      if (sender.tier === "owner") {
        const copy = join("received", id, name.replace(/[/\\\p{C}]|^\.+$/gu, "_"));
        await new Workspace(config.workDir).write(copy, bytes);
        tell(`A copy is in the workspace: ${copy}`);
      }
      const contents = await contentsOf(bytes, attachment.contentType ?? "");
      if (contents.kind === "image") {
        await keep(join(config.dataDir, path), contents.bytes);
        received.images.push({ path, mimeType: contents.mimeType });
      } else {
        const text = secrets.redact(contents.text);
        if (text.length > PORTION) await keep(join(config.dataDir, `${path}.txt`), text);
        received.enclosures.push({ kind: "file", label: name, text: portionOf(text, id, 0) });
      }
    } catch (error) {
      tell(`This file was skipped, because ${explain(error)}.`);
      skipped.push(plain(`${name} was skipped, because ${explain(error)}.`));
    }
  }
  return { ...received, skipped: skipped.length > 0 ? small(skipped.join("\n")) : undefined };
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
