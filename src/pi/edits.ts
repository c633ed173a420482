// Changes to what the model sees of earlier entries. A repair returns whether it found anything to change. A stand-in
// is always left, so that the agent does not take a call that was made for one that was not.
import { contentText, type Message } from "@earendil-works/pi-ai";
import { abridge, takeWithin } from "../lib/text/words.ts";
import { detailsOf, imagesOf, isComplete, partsOf, type StoredImage, textPart, type Visible } from "./messages.ts";
import type { Transcript } from "./transcript.ts";

const REMOVED = {
  user: "[A message was removed here after a request failed, with the results of any calls that it approved.]",
  toolResult: "[The result was removed here after a request failed. Check what the call did before you repeat it.]",
};

const MOST_IMAGE_BYTES = 10_000_000;
/** Anthropic takes no more in one request. */
const MOST_IMAGES = 100;

/** The message that this turn began with, and the results that it has had. */
export function withdrawThisTurn(transcript: Transcript): void {
  transcript.dropCarriedRequest();
  const own = transcript.visible().filter(({ ofThisTurn }) => ofThisTurn);
  withdraw(transcript, own);
}

/** The messages and results of earlier turns that the model never answered. */
export function withdrawUnanswered(transcript: Transcript): boolean {
  const visible = transcript.visible();
  const answered = visible.findLastIndex(({ message }) => message?.role === "assistant" && isComplete(message));
  const since = visible.slice(answered + 1).filter(({ ofThisTurn }) => !ofThisTurn);
  // A result that ended its turn, such as a hold's, has never been sent by itself.
  const wasSent = ({ message }: Visible, index: number): boolean =>
    message?.role !== "toolResult" ||
    since.slice(index).find(({ entry, message }) => entry.type === "message" && message?.role !== "toolResult")?.message
      ?.role === "assistant";
  return withdraw(transcript, since.filter(wasSent));
}

function withdraw(transcript: Transcript, entries: Visible[]): boolean {
  const before = transcript.length;
  for (const { entry, message } of entries) {
    if (entry.type !== "message" || (message?.role !== "user" && message?.role !== "toolResult")) continue;
    const text = REMOVED[message.role];
    if (contentText(message.content, "") !== text) transcript.manager.appendContextEdit(entry.id, { content: text });
  }
  return transcript.length > before;
}

export function removeImages(transcript: Transcript, scope: "this turn" | "all"): boolean {
  const holders = withImages(transcript).filter(({ ofThisTurn }) => ofThisTurn || scope === "all");
  for (const holder of holders) replaceImages(transcript, holder, 0, "was removed here after a request failed");
  return holders.length > 0;
}

/** Past the limit, the oldest images go until half of it is free, so that the cache is seldom lost to this. */
export function ageImages(transcript: Transcript): void {
  const holders = withImages(transcript);
  const all = holders.flatMap(({ images }) => images);
  if (countWithin(all, 1) === all.length) return;
  const newest = holders.at(-1)?.images ?? [];
  let keep = Math.max(countWithin(all, 1 / 2), countWithin(newest, 1));
  for (const holder of holders.toReversed()) {
    if (keep < holder.images.length) replaceImages(transcript, holder, keep, "is no longer shown, to save room");
    keep = Math.max(0, keep - holder.images.length);
  }
}

/** How many of the latest images fit a share of the limits. */
function countWithin(images: StoredImage[], share: number): number {
  const sizeOf = ({ bytes, data }: StoredImage): number => bytes ?? Buffer.byteLength(data, "base64");
  const fitting = takeWithin(images.toReversed(), MOST_IMAGE_BYTES * share, sizeOf);
  return Math.min(fitting.length, MOST_IMAGES * share);
}

type ImageHolder = Visible & { images: StoredImage[] };

function withImages(transcript: Transcript): ImageHolder[] {
  return transcript.visible().flatMap((each) => {
    const images = each.message ? imagesOf(each.message) : [];
    return images.length > 0 ? [{ ...each, images }] : [];
  });
}

function replaceImages(
  transcript: Transcript,
  { entry, message, images }: ImageHolder,
  keep: number,
  why: string,
): void {
  if (message?.role !== "user" && message?.role !== "toolResult") return;
  const going = images.slice(0, images.length - keep);
  const content = partsOf(message.content).map((part) => {
    const image = going.find((each) => each === part);
    return image ? textPart(`[The image${image.name ? ` ${image.name}` : ""} ${why}.]`) : part;
  });
  transcript.manager.appendContextEdit(entry.id, { content });
}

/** Cuts the middle out of each text and each call's argument that has more than `limit` characters. Returns those entries. */
export function shorten(transcript: Transcript, limit: number): Visible[] {
  const isTooLong = (message: Message): boolean =>
    message.role === "toolResult" && (detailsOf(message).private?.text.length ?? 0) > limit;
  return transcript.visible().filter(({ entry, message }) => {
    if (!message || entry.type === "compaction") return false;
    const content = shortened(message, limit);
    const hidesPrivate = entry.type === "message" && message === entry.message && isTooLong(message);
    if (!hidesPrivate && JSON.stringify(content) === JSON.stringify(message.content)) return false;
    transcript.manager.appendContextEdit(entry.id, { content });
    return true;
  });
}

function shortened(message: Message, limit: number): Message["content"] {
  if (typeof message.content === "string") return abridge(message.content, limit);
  const parts = message.content.map((part) => {
    if (part.type === "text") return { ...part, text: abridge(part.text, limit) };
    if (part.type !== "toolCall") return part;
    const fields = Object.entries(part.arguments).map(([name, value]) => {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      return [name, text.length > limit ? abridge(text, limit) : value];
    });
    return { ...part, arguments: Object.fromEntries(fields) };
  });
  return parts as Message["content"];
}
