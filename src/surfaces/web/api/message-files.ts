// A message's files: those that were posted or uploaded here as they were sent, and others as the agent got them.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { HTTPException } from "hono/http-exception";
import type { Core } from "../../../core/core.ts";
import { attachmentPath } from "../../../core/inbox/attachments.ts";
import { chatFolder } from "../../../core/inbox/chat-files.ts";
import type { Input } from "../../../core/inbox/input.ts";
import type { FileToSend } from "../../../core/outbox/outbox.ts";
import { readDownload } from "./files.ts";
import type { Viewer } from "./viewer.ts";
import type { Message } from "./views.ts";

type Links = Message["files"];

/** What is left of a file that a turn has read. `path` is relative to `dataDir`; without it, `text` is the whole. */
interface Received {
  name: string;
  path?: string;
  text?: string;
}

const withoutId = (file: string): string => file.replace(/^\d+-\d+-/, "");

/** Gives the links to the kept copies of any message's files. */
export async function chatFilesIn({ config }: Core, conversation: string): Promise<(message?: string | null) => Links> {
  const stored = await readdir(chatFolder(config.dataDir, conversation)).catch(() => []);
  return (message) =>
    stored
      .filter((file) => file.startsWith(`${message}-`))
      .map((file) => ({ name: withoutId(file), url: `/api/chat-file?${new URLSearchParams({ conversation, file })}` }));
}

export async function chatFile(viewer: Viewer, conversation: string, file: string): Promise<FileToSend> {
  const folder = chatFolder(viewer.app.core.config.dataDir, (await viewer.conversation(conversation)).id);
  return { ...(await readDownload(folder, file)), name: withoutId(file) };
}

export function receivedLinks(conversation: string, turn: number, input: Input): Links {
  return receivedWith(conversation, input).map(({ name }, index) => ({
    name,
    url: `/api/received-file?turn=${turn}&message=${input.message}&index=${index}`,
  }));
}

export async function receivedFile(viewer: Viewer, turn: number, message: string, index: number): Promise<FileToSend> {
  const { inbox, config } = viewer.app.core;
  const { conversation } = await viewer.turn(turn);
  const input = (await inbox.ofTurn(turn)).find((each) => each.message === message);
  const file = input && receivedWith(conversation.id, input)[index];
  if (!file) throw new HTTPException(404, { message: "That file is no longer kept." });
  const { name, path, text = "" } = file;
  return { name, bytes: path ? await readFile(join(config.dataDir, path)) : Buffer.from(text) };
}

function receivedWith(conversation: string, { images = [], enclosures = [] }: Input): Received[] {
  const endingIn = (name: string, ending: string): string => (name.endsWith(ending) ? name : name + ending);
  const pictures = images.map(({ name = "image", path, mimeType }) => ({
    name: endingIn(name, mimeType === "image/png" ? ".png" : ".jpg"),
    path,
  }));
  const texts = enclosures
    .filter(({ kind }) => kind === "file")
    .map(({ label, text, kept }) => ({
      name: endingIn(label, ".txt"),
      path: kept && `${attachmentPath(conversation, kept.id)}.txt`,
      text,
    }));
  return [...pictures, ...texts];
}
