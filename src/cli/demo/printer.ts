import { setTimeout as sleep } from "node:timers/promises";
import { styleText } from "node:util";
import { type Channel, isThread, type Message } from "../../testing/discord/world/records.ts";

const PAUSE_MS = { word: 35, message: 500, chapter: 1200 };
const INDENT = "    ";

type Output = { write(text: string): unknown; isTTY?: boolean };

/** Shows a chat as text. On a terminal it keeps a pace that one can read along with. */
export class Printer {
  readonly #out: Output;
  /** How each message looked when it was last shown. */
  readonly #shown = new Map<Message, string>();
  #channel: Channel | undefined;

  constructor(out: Output) {
    this.#out = out;
  }

  async chapter(title: string): Promise<void> {
    await this.#pause("chapter");
    this.#channel = undefined;
    this.#out.write(`\n${styleText(["bold", "yellow"], `== ${title} ==`)}\n`);
  }

  /** The demo's own words, as opposed to the chat's. */
  async narrate(text: string): Promise<void> {
    this.#out.write(`${styleText("italic", text)}\n`);
    await this.#pause("message");
  }

  /** Shows a message if it is new, or has been edited since it was shown. */
  async show(message: Message): Promise<void> {
    const { channel, author } = message;
    const body = bodyOf(message);
    const before = this.#shown.get(message);
    if (body === before) return;
    this.#shown.set(message, body);
    if (channel !== this.#channel) this.#out.write(`${styleText("underline", placeOf(channel))}\n`);
    this.#channel = channel;
    const name = styleText(["bold", author.bot ? "cyan" : "green"], author.name);
    this.#out.write(`  ${name}${before === undefined ? "" : " (edited)"}: `);
    for (const word of `${body}\n`.split(/(?<=\S )/)) {
      this.#out.write(word);
      await this.#pause("word");
    }
    await this.#pause("message");
  }

  async #pause(after: keyof typeof PAUSE_MS): Promise<void> {
    if (this.#out.isTTY) await sleep(PAUSE_MS[after]);
  }
}

function placeOf(channel: Channel): string {
  return isThread(channel) ? `#${channel.parent?.name} > ${channel.name}` : `#${channel.name}`;
}

/** Discord's Markdown as a terminal can show it. */
function bodyOf({ content, buttons }: Message): string {
  const lines = content.split("\n").filter((line) => line.trim() && !/^(```|<@\d+>$)/.test(line));
  const styled = lines.map((line) =>
    line.startsWith("-# ")
      ? styleText("dim", line.slice(3))
      : line.replace(/\*\*(.+?)\*\*/g, (_marked, text: string) => styleText("bold", text)),
  );
  const labels = buttons.flat().map(({ label }) => styleText("inverse", `[${label}]`));
  return [...styled, ...(labels.length > 0 ? [labels.join(" ")] : [])].join(`\n${INDENT}`);
}
