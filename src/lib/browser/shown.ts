import type { Action } from "./protocol.ts";
import { changesBetween, partOf, startBefore } from "./snapshot.ts";

/** What an agent has been shown of a page, so that it next gets only what is new to it. */
export class Shown {
  #document = "";
  #lines: string[] = [];
  #from = 0;
  #end = 0;

  get isAtEnd(): boolean {
    return this.#end >= this.#lines.length;
  }

  lineOf(ref: string): string | undefined {
    return this.#lines.find((line) => line.includes(`[ref=${ref}]`));
  }

  /** `document` is the same for as long as the page is. */
  after(action: Action, document: string, lines: string[], room: number): string {
    const before = document === this.#document ? this.#lines : undefined;
    [this.#document, this.#lines] = [document, lines];
    const changes =
      before && !["open", "look", "scroll"].includes(action.action) && changesBetween(before, lines, room);
    if (changes) return changes;
    this.#from = before && action.action === "scroll" ? this.#scrolledTo(action, room) : 0;
    const { text, end } = partOf(lines, this.#from, room);
    this.#end = end;
    return text;
  }

  #scrolledTo({ to, ref }: Extract<Action, { action: "scroll" }>, room: number): number {
    const lines = this.#lines;
    if (!ref && to === "top") return 0;
    if (!ref && to === "up") return startBefore(lines, this.#from, room);
    if (!ref && to === "down" && !this.isAtEnd) return this.#end;
    if (!ref && (to === "down" || to === "bottom")) return startBefore(lines, lines.length, room);
    const wanted = ref ? `[ref=${ref}]` : to.toLowerCase();
    const found = lines.findIndex((line) => line.toLowerCase().includes(wanted));
    if (found < 0)
      throw new Error("Those words are not on the page. To move through it, give up, down, top or bottom.");
    return Math.max(0, found - 2);
  }
}
