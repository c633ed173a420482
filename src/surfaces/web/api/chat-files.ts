// The files of the console's own messages. They lie among a conversation's attachments, and go when those do.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { attachmentPath } from "../../../core/inbox/attachments.ts";
import { keep } from "../../../core/inbox/downloads.ts";
import type { FileToSend } from "../../../core/outbox/outbox.ts";
import type { Message } from "./views.ts";

/** In characters of up to three bytes, so that the whole name fits any file system. */
const LONGEST_NAME = 60;

export function chatFolder(dataDir: string, conversation: string): string {
  return join(dataDir, attachmentPath(conversation, "console"));
}

/** `id` is the message's, a dash and a number. Returns the file's path. */
export async function keepChatFile(
  dataDir: string,
  conversation: string,
  id: string,
  { name, bytes }: FileToSend,
): Promise<string> {
  const path = join(
    chatFolder(dataDir, conversation),
    `${id}-${name.slice(-LONGEST_NAME).replace(/[/\\\p{C}]/gu, "_")}`,
  );
  await keep(path, bytes);
  return path;
}

/** Gives the files of any message of a conversation. */
export async function chatFilesIn(
  dataDir: string,
  conversation: string,
): Promise<(message?: string | null) => Message["files"]> {
  const stored = await readdir(chatFolder(dataDir, conversation)).catch(() => []);
  return (message) =>
    stored
      .filter((file) => file.startsWith(`${message}-`))
      .map((file) => ({
        name: file.replace(/^\d+-\d+-/, ""),
        url: `/api/chat-file?${new URLSearchParams({ conversation, file })}`,
      }));
}
