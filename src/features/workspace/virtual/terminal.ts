// just-bash gives its output at the end, so a command that is ended would lose it.
// Each step that prints is therefore redirected to a device, which passes the text on at once.
import {
  type CommandNode,
  type ExecResult,
  type SimpleCommandNode,
  type StatementNode,
  stdoutAsBytes,
  type TransformPlugin,
} from "just-bash";
import { command } from "./rewrite.ts";
import { bytesResult } from "./tool.ts";

export const STDOUT = "/dev/.stdout";
export const STDERR = "/dev/.stderr";

/** In a parsed script, what moves the shell's own output or prints beside it. */
const MOVES_OUTPUT = /"value":"exec"|\/dev\/stdout|"direction":"output"/;

export type Stream = "stdout" | "stderr";

export class Terminal implements TransformPlugin {
  readonly name = "terminal";
  readonly #print: (text: string) => void;
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  readonly #held: Record<Stream, Buffer[]>[] = [];
  /** Other scripts, such as those of `xargs`, print to whatever started them. */
  #takesNextScript = true;

  constructor(print: (text: string) => void) {
    this.#print = print;
  }

  readonly transform: TransformPlugin["transform"] = ({ ast }) => {
    if (this.#takesNextScript && !MOVES_OUTPUT.test(JSON.stringify(ast))) redirect(ast.statements);
    this.#takesNextScript = false;
    return { ast };
  };

  write(stream: Stream, bytes: Buffer): void {
    const held = this.#held.at(-1);
    if (held) held[stream].push(bytes);
    else this.#print(this.#decoder.decode(bytes, { stream: true }));
  }

  /** Adds what a program writes here to its result. If it is stopped, it has no result, so that is printed. */
  async hold(run: () => Promise<ExecResult>, signal: AbortSignal | undefined, isScript: boolean): Promise<ExecResult> {
    const held: Record<Stream, Buffer[]> = { stdout: [], stderr: [] };
    this.#held.push(held);
    this.#takesNextScript = isScript;
    const release = (): void => {
      if (this.#held.includes(held)) this.#held.splice(this.#held.indexOf(held), 1);
    };
    const rescue = (): void => {
      release();
      this.#print(Buffer.concat([...held.stdout.splice(0), ...held.stderr.splice(0)]).toString());
    };
    signal?.addEventListener("abort", rescue);
    try {
      const result = await run();
      const stdout = Buffer.concat([...held.stdout, Buffer.from(String(stdoutAsBytes(result)), "latin1")]);
      return { ...bytesResult(stdout), stderr: Buffer.concat(held.stderr) + result.stderr, exitCode: result.exitCode };
    } finally {
      signal?.removeEventListener("abort", rescue);
      this.#takesNextScript = false;
      release();
    }
  }
}

function redirect(statements: StatementNode[]): void {
  for (const { commands } of statements.flatMap(({ pipelines }) => pipelines)) {
    const last = commands.at(-1);
    if (!last || last.type === "FunctionDef" || (last.type === "SimpleCommand" && !last.name)) continue;
    const within = last.redirections.every(({ operator }) => operator.startsWith("<")) && statementsIn(last);
    if (within) redirect(within);
    else last.redirections.unshift(...(command(`: >>${STDOUT} 2>>${STDERR}`) as SimpleCommandNode).redirections);
  }
}

function statementsIn(node: CommandNode): StatementNode[] | undefined {
  if (node.type === "If")
    return [...node.clauses.flatMap(({ condition, body }) => [...condition, ...body]), ...(node.elseBody ?? [])];
  if (node.type === "Case") return node.items.flatMap(({ body }) => body);
  if (node.type === "While" || node.type === "Until") return [...node.condition, ...node.body];
  return node.type !== "FunctionDef" && "body" in node ? node.body : undefined;
}
