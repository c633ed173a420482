// A message is stored with links to its files. They are downloaded at once, since links expire, and read by its turn.
import { hash } from "node:crypto";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import { untilAborted } from "../../lib/async.ts";
import type { Contents } from "../../lib/contents/formats/format.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { explain } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import type { ImageFile } from "../../pi/assignment.ts";
import { SHORTEST_RESULT } from "../../pi/window.ts";
import type { Outbox } from "../outbox/outbox.ts";
import { Downloads, keep } from "./downloads.ts";
import type { Inbox } from "./inbox.ts";
import type { Attachment, Enclosure, Input } from "./input.ts";
import { messageKey } from "./intake.ts";

interface Parts {
  config: Config;
  secrets: Secrets;
  inbox: Inbox;
  outbox: Outbox;
}

/** What reading needs of a turn. */
interface Occasion {
  conversation: { id: string };
  signal: AbortSignal;
  commit<T>(work: () => Promise<T>): Promise<T>;
}

type Carrier = Pick<Input, "message" | "files">;

/** What one file adds to its input. */
type Received = Required<Pick<Input, "enclosures" | "images" | "skipped">>;

/** The most of a text that the agent gets at a time. A small window takes less. */
export const PORTION = 20_000;

/** Relative to `dataDir`. The conversation is part of it, so no other conversation can name the file. */
export function attachmentPath(conversation: string, id: string): string {
  return join("attachments", hash("sha256", conversation).slice(0, 16), id);
}

/** Two messages can carry the same file, by quoting it, and each has a download of its own to remove. */
function downloadName(message: string | undefined, { id }: Attachment): string {
  return `${message}-${id}`;
}

export class Attachments {
  readonly #parts: Parts;
  readonly #downloads: Downloads;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#downloads = new Downloads(join(parts.config.dataDir, "attachments", "incoming"));
  }

  /** Downloads in the background. What fails here is tried again, and reported, by the turn. */
  async fetch({ message, files = [] }: Carrier): Promise<void> {
    for (const file of files) await this.#downloads.get(downloadName(message, file), file).catch(() => {});
  }

  /** Downloads what a restart cut off, and removes the files of messages that were dropped. */
  sweep(): Promise<void> {
    return this.#downloads.keepOnly(async () => {
      const { waiting, taken } = await this.#parts.inbox.unanswered();
      for (const input of waiting) void this.fetch(input);
      return [...waiting, ...taken].flatMap(({ message, files = [] }) =>
        files.map((file) => downloadName(message, file)),
      );
    });
  }

  /**
   * Stored inputs with their files read. Each file's outcome is stored as it comes, so none is read twice. A file that
   * cannot be read becomes a note and a notice: this throws only when the turn is cut off or cannot write.
   */
  async read<Inputs extends Input[]>(turn: Occasion, inputs: Inputs): Promise<Inputs> {
    const read: Input[] = [];
    for (const input of inputs) read.push(await this.#readAll(turn, input));
    return read as Inputs;
  }

  async #readAll(turn: Occasion, stored: Input): Promise<Input> {
    const { inbox, outbox } = this.#parts;
    const { message = "", files = [] } = stored;
    const key = messageKey(message);
    let input = stored;
    for (const [index, file] of files.entries()) {
      const rest = files.slice(index + 1);
      const download = downloadName(message, file);
      // Set before the risky part and taken back after a clean shutdown, since a crash cannot count itself.
      const mark = (begun?: true): Promise<void> =>
        turn.commit(() => inbox.amend(key, { files: [{ ...file, begun }, ...rest] }));
      const received = await this.#receive(turn, file, download, () => mark(true)).catch(async (error: unknown) => {
        await mark(file.begun);
        throw error;
      });
      const change = {
        files: rest,
        enclosures: [...(input.enclosures ?? []), ...received.enclosures],
        images: [...(input.images ?? []), ...received.images],
        skipped: [...(input.skipped ?? []), ...received.skipped],
      };
      await turn.commit(async () => {
        await inbox.amend(key, change);
        if (rest.length > 0 || change.skipped.length === 0) return;
        await outbox.say(`skipped/${message}`, turn.conversation.id, { text: small(change.skipped.join("\n")) });
      });
      input = { ...input, ...change };
      await this.#downloads.remove(download);
    }
    return input;
  }

  async #receive(
    { conversation, signal }: Occasion,
    file: Attachment,
    download: string,
    starting: () => Promise<void>,
  ): Promise<Received> {
    const { name, contentType } = file;
    const received: Received = { enclosures: [], images: [], skipped: [] };
    const tell = (text: string): number => received.enclosures.push({ kind: "note", label: name, text });
    let copy: string | undefined;
    try {
      const path = await untilAborted(this.#downloads.get(download, file), signal);
      if (file.fromOwner) copy = await this.#copyToWorkspace(file, path);
      if (file.begun)
        throw new Error("the bot crashed while reading it; send it again, in another form if that recurs");
      const { contentsOf } = await import("../../lib/contents/contents.ts");
      const contents = await contentsOf({ path, name, contentType }, { signal, starting });
      const read = await this.#store(conversation.id, file, contents);
      if ("text" in read) received.enclosures.push(read);
      else received.images.push(read);
    } catch (error) {
      signal.throwIfAborted();
      tell(`This file was skipped, because ${explain(error)}.`);
      received.skipped.push(
        plain(`${name} was skipped, because ${explain(error)}.${copy ? " It is in the workspace." : ""}`),
      );
    }
    if (copy) tell(`A copy is in the workspace: ${copy}`);
    return received;
  }

  /** The only place where the file stays as it was sent. Agents may change it, so no transcript depends on it. */
  async #copyToWorkspace({ id, name }: Attachment, from: string): Promise<string> {
    const path = join("received", id, name.replace(/[/\\\p{C}]|^\.+$/gu, "_"));
    await using original = await open(from);
    await new Workspace(this.#parts.config.workDir).write(path, original.createReadStream());
    return path;
  }

  /** What the agent gets of a file. The reduced image, and a text that may be cut, are kept on disk. */
  async #store(conversation: string, { id, name }: Attachment, contents: Contents): Promise<Enclosure | ImageFile> {
    const { config, secrets } = this.#parts;
    const path = attachmentPath(conversation, id);
    const file = join(config.dataDir, path);
    if (contents.kind === "image") {
      await keep(file, contents.bytes);
      return { path, name, mimeType: contents.mimeType };
    }
    const text = secrets.redact(contents.text);
    if (text.length <= SHORTEST_RESULT) return { kind: "file", label: name, text };
    await keep(`${file}.txt`, text);
    // A slice would keep the whole text in memory for as long as the turn runs.
    const start = structuredClone(text.slice(0, PORTION));
    return { kind: "file", label: name, text: start, kept: { id, length: text.length } };
  }
}
