import { MAX_RESULT_CHARS, type Redact } from "../../../lib/files/pages.ts";

const SHOWN_EACH_END = MAX_RESULT_CHARS / 2;
/** Longer than any secret. What lies this close to a gap may be part of one, and is never shown. */
export const MARGIN = 20_000;
const KEPT_EACH_END = SHOWN_EACH_END + MARGIN;

/** Collects a command's output in bounded memory, by keeping only its start and its end. */
export class Output {
  #start = "";
  #end = "";
  #length = 0;

  readonly #onAdd: ((text: string) => void) | undefined;

  constructor(onAdd?: (text: string) => void) {
    this.#onAdd = onAdd;
  }

  add(text: string): void {
    this.#onAdd?.(text);
    const room = KEPT_EACH_END - this.#start.length;
    this.#start += text.slice(0, room);
    this.#end = (this.#end + text.slice(room)).slice(-KEPT_EACH_END);
    this.#length += text.length;
  }

  /** The output without secrets, with its middle left out if it is too long. */
  text(redact: Redact): string {
    if (this.#length > 2 * KEPT_EACH_END) {
      return this.#abridge(redact(this.#start).slice(0, -MARGIN), redact(this.#end).slice(MARGIN));
    }
    const whole = redact(this.#start + this.#end);
    return whole.length > MAX_RESULT_CHARS ? this.#abridge(whole, whole) : whole;
  }

  #abridge(start: string, end: string): string {
    const note = `[Output cut here: it had ${this.#length} characters. Filter it, or send it to a file and read that.]`;
    return [start.slice(0, SHOWN_EACH_END), note, end.slice(-SHOWN_EACH_END)].join("\n").toWellFormed();
  }
}
