import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { onTestFailed, onTestFinished } from "vitest";
import { until } from "../../src/testing/index.ts";

const BIN = fileURLToPath(new URL("../../bin/roundtable.js", import.meta.url));

export const Key = { enter: "\r", up: "\x1b[A", down: "\x1b[B", ctrlC: "\x03", ctrlD: "\x04" };

/** The built `roundtable` command on a pseudo-terminal, which util-linux's `script` provides. */
export class Terminal {
  readonly exitCode: Promise<number>;
  readonly #child: ChildProcessWithoutNullStreams;
  #written = "";
  #readUpTo = 0;

  /** `args` is read by a shell. */
  constructor(args: string, cwd: string, env: NodeJS.ProcessEnv, { columns = 200, rows = 50 } = {}) {
    const command = `stty cols ${columns} rows ${rows}; exec "$NODE" "$BIN" ${args}`;
    this.#child = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
      cwd,
      env: { ...env, NODE: process.execPath, BIN, TERM: "xterm" },
    });
    this.#child.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.#written += text;
    });
    this.exitCode = once(this.#child, "close").then(([code]) => code);
    onTestFailed(() => console.error(this.output));
    onTestFinished(async () => {
      this.#child.kill("SIGKILL");
      await this.exitCode;
    });
  }

  get output(): string {
    return stripVTControlCharacters(this.#written);
  }

  /** Waits for text that comes after whatever was last waited for. */
  async sees(text: string): Promise<void> {
    await until(`"${text}" on the terminal`, () => this.output.includes(text, this.#readUpTo), 60_000);
    this.#readUpTo = this.output.indexOf(text, this.#readUpTo) + text.length;
  }

  type(keys: string): void {
    this.#child.stdin.write(keys);
  }

  /** Waits for a question, then types the keys and Enter. */
  async answer(question: string, keys = ""): Promise<void> {
    await this.sees(question);
    this.type(keys + Key.enter);
  }
}
