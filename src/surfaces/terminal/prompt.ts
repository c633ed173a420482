import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from "node:readline";

/** The line that a person is typing, kept below whatever is printed meanwhile. */
export class Prompt {
  readonly #readline: Interface;
  #open = true;

  /** `interrupted` is called for Ctrl-C, and says whether that ends the input. */
  constructor(interrupted: () => Promise<boolean>) {
    this.#readline = createInterface({ input: process.stdin, output: process.stdout, prompt: "" });
    this.#readline.on("SIGINT", async () => {
      if (await interrupted()) this.close();
    });
    this.#readline.once("close", () => {
      this.#open = false;
      process.stdout.write("\n");
    });
  }

  get lines(): AsyncIterable<string> {
    return this.#readline;
  }

  show(label: string): void {
    this.#readline.setPrompt(label);
    if (this.#open) this.#readline.prompt(true);
  }

  printAbove(text: string, output: NodeJS.WriteStream = process.stdout): void {
    const { stdout } = process;
    if (!this.#open || !this.#readline.terminal) {
      output.write(`${text}\n`);
      return;
    }
    const { rows } = this.#readline.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    // To redraw a line that wraps, readline first moves up by as many rows, which must not be the text's.
    output.write(`${text}\n${"\n".repeat(rows)}`);
    this.#readline.prompt(true);
  }

  close(): void {
    this.#readline.close();
  }
}
