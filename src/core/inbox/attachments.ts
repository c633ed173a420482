// A message is stored with links to its files. They are downloaded at once, since links expire, and read by its turn.

import { hash } from "node:crypto";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { untilAborted } from "../../lib/async.ts";
import type { Contents } from "../../lib/contents/formats/format.ts";
import { writeWhole } from "../../lib/files/write-whole.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut, oneLine, small } from "../../lib/text/words.ts";
import type { Versions } from "../../lib/versions/versions.ts";
import type { ImageFile } from "../../pi/tools.ts";
import { SHORTEST_RESULT } from "../../pi/window.ts";
import type { Basics } from "../../store/basics.ts";
import type { Outbox } from "../outbox/outbox.ts";
import type { Scope } from "../scope/scope.ts";
import { receivedPath, type Workspaces } from "../scope/workspaces.ts";
import { Downloads } from "./downloads.ts";
import { READ_ON_TOOL } from "./envelope.ts";
import type { Inbox } from "./inbox.ts";
import { type Attachment, type Enclosure, type Input, messageKey } from "./input.ts";

interface Parts extends Pick<Basics, "config" | "secrets"> {
  inbox: Inbox;
  outbox: Outbox;
  workspaces: Workspaces;
}

/** What reading needs of a turn. */
interface ReadingTurn {
  conversation: { id: string; scope: Scope };
  signal: AbortSignal;
  commit<T>(work: () => Promise<T>): Promise<T>;
}

export interface Audio {
  path: string;
  /** The usual ending of such a file. */
  format: string;
}

type Hear = (audio: Audio) => Promise<string>;

type Carrier = Pick<Input, "message" | "files">;

/** What one file adds to its input. */
type Received = Required<Pick<Input, "enclosures" | "images" | "skipped">> & { words?: string };

/** The most of a text that the agent gets at a time. A small window takes less. */
export const PORTION = 20_000;

/** Relative to `dataDir`. The conversation is part of it, so no other conversation can name the file. */
export function attachmentPath(conversation: string, id: string): string {
  return join("attachments", hash("sha256", conversation).slice(0, 16), id);
}

/** Relative to `dataDir`. It holds one file: a document with pictures, as it was sent. */
export function originalFolder(conversation: string, id: string): string {
  return `${attachmentPath(conversation, id)}.sent`;
}

/** Two messages can carry the same file, by quoting it, and each has a download of its own to remove. */
function downloadName(message: string | undefined, { id }: Attachment): string {
  return `${message}-${id}`;
}

function deaf(): Promise<string> {
  return Promise.reject(new Error("this bot does not transcribe audio"));
}

/** Small text ends with its line, so it has to fit one chat message. */
function asHeard(words: string): string {
  return small(`🎤 ${cut(plain(words), 1800)}`);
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
  async read<Inputs extends Input[]>(turn: ReadingTurn, inputs: Inputs, hear: Hear = deaf): Promise<Inputs> {
    const read: Input[] = [];
    for (const input of inputs) read.push(await this.#readAll(turn, input, hear));
    return read as Inputs;
  }

  /** Stores an image that has been read, for a model to see. It goes when the conversation is deleted. */
  async keepImage(
    conversation: string,
    name: string,
    { bytes, mimeType }: Extract<Contents, { kind: "image" }>,
  ): Promise<ImageFile> {
    const path = attachmentPath(conversation, hash("sha256", bytes).slice(0, 32));
    await writeWhole(join(this.#parts.config.dataDir, path), bytes);
    return { path, name, mimeType };
  }

  async #readAll(turn: ReadingTurn, stored: Input, hear: Hear): Promise<Input> {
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
      const received = await this.#receive(turn, file, download, hear, () => mark(true)).catch(
        async (error: unknown) => {
          await mark(file.begun);
          throw error;
        },
      );
      const { words } = received;
      const withSource = <Part>(part: Part): Part => (file.quoted ? part : { ...part, file: file.id });
      const change = {
        ...(words && { text: [input.text, words].filter(Boolean).join("\n"), spoken: true }),
        ...(words && { transcript: [input.transcript, words].filter(Boolean).join("\n") }),
        files: rest,
        enclosures: [...(input.enclosures ?? []), ...received.enclosures.map(withSource)],
        images: [...(input.images ?? []), ...received.images.map(withSource)],
        skipped: [...(input.skipped ?? []), ...received.skipped],
      };
      await turn.commit(async () => {
        await inbox.amend(key, change);
        if (words) await outbox.say(`heard/${download}`, turn.conversation.id, { text: asHeard(words) });
        if (rest.length > 0 || change.skipped.length === 0) return;
        await outbox.say(`skipped/${message}`, turn.conversation.id, { text: small(change.skipped.join("\n")) });
      });
      input = { ...input, ...change };
      await this.#downloads.remove(download);
    }
    return input;
  }

  async #receive(
    { conversation, signal }: ReadingTurn,
    file: Attachment,
    download: string,
    hear: Hear,
    starting: () => Promise<void>,
  ): Promise<Received> {
    const { name, contentType } = file;
    const received: Received = { enclosures: [], images: [], skipped: [] };
    const tell = (text: string): number => received.enclosures.push({ kind: "note", label: name, text });
    const { versions } = this.#parts.workspaces.of(conversation.scope);
    let copy: string | undefined;
    try {
      const path = await untilAborted(this.#downloads.get(download, file), signal);
      if (file.fromOwner) copy = await this.#copyToWorkspace(versions, file, path);
      // For skill_install, which is open to more people than the workspace is.
      if (/\.(zip|skill)$/.test(name)) await this.#keepOriginal(conversation.id, file, path);
      if (file.begun)
        throw new Error("the bot crashed while reading it; send it again, in another form if that recurs");
      const { contentsOf } = await import("../../lib/contents/contents.ts");
      const contents = await contentsOf({ path, name, contentType }, { signal, scope: conversation.id, starting });
      if (contents.kind === "image") received.images.push(await this.keepImage(conversation.id, name, contents));
      else if (contents.kind === "text") {
        received.enclosures.push(await this.#keepText(conversation.id, file, contents.text));
        if (contents.caveat) tell(contents.caveat);
        if (contents.pictures) tell(await this.#keepOriginal(conversation.id, file, path));
        if (copy && contents.data) {
          await versions.receive(`${copy}.txt`, contents.data);
          const bare = contents.data === contents.text ? "" : " (bare values, without the units and notes)";
          tell(`For programs, this text is in the workspace: ${copy}.txt${bare}`);
        }
      } else {
        const words = this.#parts.secrets.redact(oneLine(await hear({ path, format: contents.format })));
        if (!words) throw new Error("no speech was heard in it");
        // Somebody else's voice does not speak for this person.
        if (file.quoted) received.enclosures.push(await this.#keepText(conversation.id, file, words));
        else received.words = words;
      }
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

  /** For its pictures, which are drawn only when they are asked for. Gives the way to ask. */
  async #keepOriginal(conversation: string, { id, name }: Attachment, from: string): Promise<string> {
    // An e-mail is known by its ending.
    const path = join(
      this.#parts.config.dataDir,
      originalFolder(conversation, id),
      `file${/\.\w{1,8}$/.exec(name) ?? ""}`,
    );
    await writeWhole(path, await readFile(from));
    return `To see a picture, call ${READ_ON_TOOL} {"id": "${id}", "picture": 1} with its number.`;
  }

  /** Agents may change it, so no transcript depends on it. */
  async #copyToWorkspace(versions: Versions, { id, name }: Attachment, from: string): Promise<string> {
    const path = receivedPath(id, name);
    await using original = await open(from);
    await versions.receive(path, original.createReadStream());
    return path;
  }

  /** A text that may be cut is kept on disk. */
  async #keepText(conversation: string, { id, name }: Attachment, whole: string): Promise<Enclosure> {
    const { config, secrets } = this.#parts;
    const file = join(config.dataDir, attachmentPath(conversation, id));
    const text = secrets.redact(whole);
    if (text.length <= SHORTEST_RESULT) return { kind: "file", label: name, text };
    await writeWhole(`${file}.txt`, text);
    // A slice would keep the whole text in memory for as long as the turn runs.
    const start = structuredClone(text.slice(0, PORTION));
    return { kind: "file", label: name, text: start, kept: { id, length: text.length } };
  }
}
