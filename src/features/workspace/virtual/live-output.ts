// just-bash gives its output at the end, so a command that is ended would lose it.
// Each step that prints to the terminal is therefore redirected to a device, which passes the text on at once.
import type { CommandNode, SimpleCommandNode, StatementNode, TransformPlugin } from "just-bash";
import { command } from "./rewrite.ts";
import { TERMINAL } from "./shell-files.ts";

/** It is for one script. Those that the script starts print to wherever it sends them. */
export function liveOutput(text: string): TransformPlugin {
  // These move the shell's own output, or print beside it.
  let isOff = /(^|[\s;&|(])exec\s+\d*[>&]|\/dev\/stdout|>\(/.test(text);
  return {
    name: "live output",
    transform({ ast }) {
      if (!isOff) redirect(ast.statements);
      isOff = true;
      return { ast };
    },
  };
}

function redirect(statements: StatementNode[]): void {
  for (const { commands } of statements.flatMap(({ pipelines }) => pipelines)) {
    const last = commands.at(-1);
    if (!last || last.type === "FunctionDef" || (last.type === "SimpleCommand" && !last.name)) continue;
    const within = last.redirections.every(({ operator }) => operator.startsWith("<")) && statementsIn(last);
    if (within) redirect(within);
    else last.redirections.unshift(...(command(`: >>${TERMINAL} 2>>${TERMINAL}`) as SimpleCommandNode).redirections);
  }
}

function statementsIn(node: CommandNode): StatementNode[] | undefined {
  if (node.type === "If")
    return [...node.clauses.flatMap(({ condition, body }) => [...condition, ...body]), ...(node.elseBody ?? [])];
  if (node.type === "Case") return node.items.flatMap(({ body }) => body);
  if (node.type === "While" || node.type === "Until") return [...node.condition, ...node.body];
  return node.type !== "FunctionDef" && "body" in node ? node.body : undefined;
}
