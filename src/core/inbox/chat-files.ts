// Copies of the files that were posted, or uploaded in the console, for the console to show. They lie among their
// conversation's attachments, and go when those do.

import { join } from "node:path";
import { writeWhole } from "../../lib/files/write-whole.ts";
import type { FileToSend } from "../outbox/outbox.ts";
import { attachmentPath } from "./attachments.ts";

/** In characters of up to three bytes, so that the whole name fits any file system. */
const LONGEST_NAME = 60;

export function chatFolder(dataDir: string, conversation: string): string {
  return join(dataDir, attachmentPath(conversation, "chat"));
}

/** `id` is the message's, a dash and a number. Returns the file's path. */
export async function keepChatFile(
  dataDir: string,
  conversation: string,
  id: string,
  file: FileToSend,
): Promise<string> {
  const name = file.name.slice(-LONGEST_NAME).replace(/[/\\\p{C}]/gu, "_");
  const path = join(chatFolder(dataDir, conversation), `${id}-${name}`);
  await writeWhole(path, file.bytes);
  return path;
}
