import type { Speaker } from "../../lib/access.ts";
import { abridge, cut } from "../../lib/text/words.ts";
import type { Calendar } from "../../lib/time.ts";
import type { ImageFile } from "../../pi/tools.ts";
import type { Enclosure, Input } from "./input.ts";

/** Something for an agent to read. */
export interface Passage {
  text: string;
  images: ImageFile[];
}

type Attributes = Record<string, string | undefined>;

/**
 * Only the bot writes `rt:` tags, so an agent can trust what they say about who speaks. Text cannot open or close one,
 * and a name cannot end its attribute.
 */
export function tag(name: string, attributes: Attributes, text: string, inner: string[] = []): string {
  const written = Object.entries(attributes)
    .filter((pair): pair is [string, string] => Boolean(pair[1]))
    .map(([key, value]) => ` ${key}="${cut(value.replace(/["<>=\p{C}\s]+/gu, " ").trim(), 120)}"`);
  return [`<rt:${name}${written.join("")}>`, defuse(text), ...inner, `</rt:${name}>`].filter(Boolean).join("\n");
}

export function defuse(text: string): string {
  return text.replace(/<(?=[\s\p{Cf}/]{0,16}r\p{Cf}{0,4}t[\s\p{Cf}]{0,4}:)/giu, "‹");
}

export function note(text: string): string {
  return tag("note", {}, text);
}

export const READ_ON_TOOL = "attachment_read";

/** At most `room` characters of a file's text, from `offset` on, and how to get the rest. */
export function portionOf(
  text: string,
  { id, length }: NonNullable<Enclosure["kept"]>,
  offset: number,
  room: number,
): string {
  const size = Math.min(room, text.length - offset);
  const tearsCharacter = /[\ud800-\udbff]/.test(text.charAt(offset + size - 1));
  const end = offset + size - (tearsCharacter ? 1 : 0);
  const portion = text.slice(offset, end).toWellFormed();
  if (end >= length || size <= 0) return portion;
  return `${portion}\n[Cut at character ${end} of ${length}. Read on with ${READ_ON_TOOL} {"id": "${id}", "offset": ${end}}.]`;
}

/** `room` is what each attached file or event may take, in characters. */
export function envelop(input: Input, author: Speaker, calendar: Calendar, room = Infinity): Passage {
  const who = { tier: author.tier, id: author.id };
  const at = calendar.moment(input.at);
  const attributes =
    input.from === undefined
      ? { ...who, from: author.name, at, transcribed: input.spoken ? "true" : undefined }
      : {
          from: input.from,
          for: input.kind === "event" ? undefined : author.name,
          ...who,
          at,
          untrusted: input.context.untrusted ? "true" : undefined,
        };
  const enclosures = (input.enclosures ?? []).map(({ kind, label, text, kept }) =>
    tag(kind, { label }, kept ? portionOf(text, kept, 0, room) : text),
  );
  const unread = (input.files ?? []).map(({ name }) => tag("note", { label: name }, "This file was not read."));
  const text = input.kind === "event" ? abridge(input.text, room) : input.text;
  return { text: tag(input.kind, attributes, text, [...enclosures, ...unread]), images: input.images ?? [] };
}

export function joinPassages(passages: Passage[]): Passage {
  const texts = passages.map(({ text }) => text).filter(Boolean);
  return { text: texts.join("\n"), images: passages.flatMap(({ images }) => images) };
}
