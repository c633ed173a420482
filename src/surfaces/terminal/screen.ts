import { stripVTControlCharacters, styleText } from "node:util";
import { MessageIds } from "../../core/local-surface.ts";
import type { Button, FileToSend, Page } from "../../core/outbox/outbox.ts";
import type { Address, Transport } from "../../core/outbox/transport.ts";
import type { Clock } from "../../lib/time.ts";

type DisplayNames = (agent: string) => Promise<string>;

/** Prints the outbox. A terminal cannot take anything back, so an edit prints the lines that are new. */
export class Screen implements Transport {
  readonly editGapMs = 0;
  /** The conversation that the person is in. Posts elsewhere say where they are from. */
  current = "";
  /** Every button shown so far. A person presses one by its number, counted from 1. */
  readonly buttons: Button[] = [];
  readonly #print: (text: string) => void;
  readonly #ids: MessageIds;
  readonly #displayNameOf: DisplayNames;
  readonly #shown = new Map<string, string>();

  constructor(print: (text: string) => void, clock: Clock, displayNameOf: DisplayNames = async (agent) => agent) {
    this.#print = print;
    this.#ids = new MessageIds(clock);
    this.#displayNameOf = displayNameOf;
  }

  nextId(): string {
    return this.#ids.next();
  }

  async send(to: Address, page: Page, file: FileToSend | undefined): Promise<string> {
    const speaker = to.speaker && (await this.#displayNameOf(to.speaker));
    const id = this.nextId();
    const isText = file && /\.(txt|md)$/.test(file.name);
    const attached = file && `[file ${file.name}]${isText ? `\n${new TextDecoder().decode(file.bytes)}` : ""}`;
    this.#shown.set(id, page.text);
    this.show({ ...page, text: [page.text, attached].filter(Boolean).join("\n") }, { ...to, speaker });
    return id;
  }

  async edit(to: Address, message: string, { text }: Page): Promise<boolean> {
    const before = this.#shown.get(message)?.split("\n") ?? [];
    const added = text.split("\n").filter((line) => !before.includes(line));
    this.#shown.set(message, text);
    if (added.length > 0) this.show({ text: added.join("\n") }, { ...to, speaker: null });
    return true;
  }

  show({ text, buttons = [] }: Page, to?: Address): void {
    const { id = this.current, host, title, scope } = to?.conversation ?? {};
    // One agent may have several tasks at once.
    const elsewhere = id === this.current ? "" : `[${scope?.unattended ? title : host}] `;
    const heading = `${elsewhere}${to?.speaker ? `${to.speaker}: ` : ""}`;
    const numbered = buttons.map((button) => `/${this.buttons.push(button)} ${button.label}`).join("   ");
    const body = forTerminal(`${text}\n${numbered}`.trim());
    this.#print(heading ? styleText("bold", forTerminal(heading)) + body : body);
  }
}

/** A model's text must not move the cursor or rewrite what is on the screen. */
function forTerminal(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[^\P{Cc}\n\t]|\u200b/gu, "")
    .replace(/^-# (.*)$/gm, (_, line: string) => styleText("dim", line));
}
