import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../bin/roundtable.js", import.meta.url));

export interface Outcome {
  /** Null when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order that they arrived. */
  output: string;
}

/** The JSON log lines that are complete so far. */
export function logLines(text: string): { msg?: string; [field: string]: unknown }[] {
  const lines = text.split("\n").slice(0, -1);
  return lines.filter((line) => line.startsWith('{"') && line.endsWith("}")).map((line) => JSON.parse(line));
}

/** One run of the built `roundtable` command. */
export class Command {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<Outcome>;
  running = true;
  stdout = "";
  stderr = "";
  output = "";

  constructor(args: string[], cwd: string, env: NodeJS.ProcessEnv) {
    this.child = spawn(process.execPath, [BIN, ...args], { cwd, env });
    // A command may exit without reading its input.
    this.child.stdin.on("error", () => {});
    for (const stream of ["stdout", "stderr"] as const) {
      this.child[stream].setEncoding("utf8").on("data", (text: string) => {
        this[stream] += text;
        this.output += text;
      });
    }
    // A killed bot's children can hold its pipes open, and "close" waits for those.
    this.child.on("exit", () => setTimeout(() => this.#releasePipes(), 1000).unref());
    this.ended = new Promise((resolve) => {
      this.child.on("close", (code) => {
        this.running = false;
        resolve({ code, stdout: this.stdout, stderr: this.stderr, output: this.output });
      });
    });
  }

  get logs() {
    return [this.stdout, this.stderr].flatMap(logLines);
  }

  /** For `start` and `worker`, which announce it in their log. */
  get ready(): boolean {
    return this.logs.some(({ msg }) => msg === "ready");
  }

  end(signal: NodeJS.Signals): Promise<Outcome> {
    this.child.kill(signal);
    return this.ended;
  }

  #releasePipes(): void {
    this.child.stdout.destroy();
    this.child.stderr.destroy();
  }
}
