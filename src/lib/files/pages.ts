/** Replaces the bot's secrets in a text. */
export type Redact = (text: string) => string;

/** The most characters of a file or of a command's output that a model gets in one tool result. */
export const MAX_RESULT_CHARS = 30_000;

const DEFAULT_PAGE_LINES = 2000;

export interface PageOptions {
  /** The first line to show, counting from 1. */
  offset?: number;
  /** The most lines to show. */
  limit?: number;
  /** The most characters to show. */
  room?: number;
}

/** Whole lines of `text`, as many as fit in one result, and a note on how to read on if any are left. */
export function page(text: string, { offset = 1, limit = DEFAULT_PAGE_LINES, room = Infinity }: PageOptions): string {
  const most = Math.min(room, MAX_RESULT_CHARS);
  for (const [name, value] of Object.entries({ offset, limit })) {
    if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number from 1, not ${value}.`);
  }
  if (text === "") return "[The file is empty.]";

  const lines = text.split(/(?<=\n)/);
  if (offset > lines.length) throw new Error(`offset ${offset} is past the end: the last line is ${lines.length}.`);

  let shown = "";
  let last = offset - 1;
  for (const line of lines.slice(last, last + limit)) {
    if (shown !== "" && shown.length + line.length > most) break;
    shown += line;
    last += 1;
  }
  if (shown.length > most) {
    const start = shown.slice(0, most).toWellFormed();
    shown = `${start}\n[Line ${last} is cut after ${most} characters. Use a shell command for the rest.]\n`;
  }
  if (last === lines.length) return shown;
  return `${shown}[Lines ${offset}-${last} of ${lines.length}. Read on with offset ${last + 1}.]`;
}
