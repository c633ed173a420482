// A parsed script is rewritten around just-bash's faults in patterns and arithmetic.
import { type CommandNode, parse, type ScriptNode, serialize, type TransformPlugin, type WordNode } from "just-bash";
import { REAL_SHELL } from "./tool.ts";

/** just-bash exports few of its node types. */
interface Node {
  type: string;
  [field: string]: unknown;
}

/** The expansions that just-bash can read within arithmetic. */
const PLAIN_EXPANSION = /\$\{(#?\w+(\[[^\]{]*\])?|\w+:?-\w*)\}/g;
const COMPARISON = /"-(eq|ne|lt|le|gt|ge)"/;
const HAS_EFFECT = /\+\+|--|(?<![=!<>])=(?!=)/;

export const rewrites: TransformPlugin = {
  name: "rewrites",
  transform: ({ ast }) => ({ ast: rewrite(ast) as ScriptNode }),
};

function rewrite(value: unknown): unknown {
  if (Array.isArray(value)) return value.flatMap(rewrite);
  if (typeof value !== "object" || value === null) return value;
  const node = value as Node;
  if (node.type === "ArithmeticExpansion") return expansion(node);
  if (node.type === "ArithmeticCommand" && isMisread(textOf(node))) {
    return { ...command(`{ __sum="${textOf(node)}"; ((__sum)); }`), redirections: node.redirections };
  }
  if (node.type === "ArithmeticExpression") {
    const text = String(node.originalText ?? "");
    return {
      ...node,
      expression: isMisread(text, false) ? error(`set a variable to ${text} first`) : checked(node.expression as Node),
    };
  }
  for (const [field, child] of Object.entries(node)) node[field] = rewrite(child);
  if (node.type === "CondBinary" && COMPARISON.test(JSON.stringify(node.operator)))
    checkLengths([node.left, node.right] as WordNode[]);
  if (node.type === "SimpleCommand" && /"(\[|test)"/.test(JSON.stringify(node.name))) {
    const args = node.args as WordNode[];
    checkLengths(args.filter((_, at) => COMPARISON.test(JSON.stringify([args[at - 1], args[at + 1]]))));
  }
  return node.type === "SimpleCommand" || node.type === "For" ? withFoldersOnly(node as unknown as CommandNode) : node;
}

export function command(text: string): CommandNode {
  return parse(text).statements[0]?.pipelines[0]?.commands[0] as CommandNode;
}

function word(text: string): WordNode {
  return (command(`: ${text}`) as { args: WordNode[] }).args[0] as WordNode;
}

function textOf(node: Node): string {
  return String((node.expression as Node).originalText ?? "");
}

/** A command that is substituted within arithmetic would not see local variables. */
function isMisread(text: string, withCommands = true): boolean {
  return (
    text.replace(PLAIN_EXPANSION, "").includes("${") ||
    (withCommands && /\$\((?!\()/.test(text) && !/["']/.test(text) && !HAS_EFFECT.test(text))
  );
}

function expansion(node: Node): unknown[] {
  const text = textOf(node);
  if (isMisread(text) && !HAS_EFFECT.test(text.replace(/\$\{[^}]*\}/g, ""))) {
    return word(`$(__sum="${text}"; echo $((__sum)))`).parts.map((part) => rewrite(part));
  }
  const sum = rewrite(node.expression) as Node;
  const guarded = { ...node, expression: { ...sum, originalText: undefined } };
  if (!/(?<!\w\[)\$[a-z_]|\$[a-z_]\w*[^\w\]]/i.test(text) || isMisread(text, false)) return [guarded];
  // With a `$name` in it, just-bash works from the text. So the checks are made beforehand, and give nothing.
  if (HAS_EFFECT.test(text) || /[#[]/.test(text) || /Syntax|Concat/.test(JSON.stringify(node))) return [node];
  return [silently(sum.expression), node];
}

/** A part of a word that works a sum out, and expands to nothing. */
function silently(sum: unknown): Node {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the shell's syntax
  const [part] = word("${0:0:0*0}").parts as unknown as [Node & { operation: { length: { expression: Node } } }];
  Object.assign(part.operation.length, { originalText: undefined }).expression.left = sum;
  return part;
}

/** just-bash would round long numbers before it compares them. */
function checkLengths(words: WordNode[]): void {
  for (const { parts } of words) {
    const [, name] = /"parameter":"(\w+)","operation":null/.exec(JSON.stringify(parts)) ?? [];
    const isLong = /"value":"\d{17}/.test(JSON.stringify(parts));
    if (!name && !isLong) continue;
    const { expression } = command(isLong ? "((1 ? 0 : 0))" : `((\${#${name}} > 16 ? 0 : 0))`) as unknown as {
      expression: { expression: Node };
    };
    const check = {
      ...expression.expression,
      consequent: error("numbers this long would be rounded; compare them as text"),
    };
    parts.unshift(silently(check) as unknown as WordNode["parts"][number]);
  }
}

function error(reason: string): Node {
  return { type: "ArithSyntaxError", errorToken: "", message: `${reason}. ${REAL_SHELL}` };
}

/** just-bash counts in doubles, and works on the bits of 32-bit numbers. A value beyond that is an error. */
function checked(node: Node, bits = 53): Node {
  const binary = (operator: string, left: unknown, right: unknown): Node => ({
    type: "ArithBinary",
    operator,
    left,
    right,
  });
  const number = (value: number): Node => ({ type: "ArithNumber", value });
  if (node.type === "ArithNumber" && Math.abs(Number(node.value)) < 2 ** bits) return node;
  const inner = { ...node };
  const isBitwise = /^([&|^]|>>)$/.test(String(node.operator));
  for (const field of node.type === "ArithUnary"
    ? []
    : ["left", "right", "expression", "value", "condition", "consequent", "alternate"]) {
    if (typeof node[field] === "object") inner[field] = checked(node[field] as Node, isBitwise ? 31 : 53);
  }
  const value = node.operator === "<<" ? binary("*", inner.left, binary("**", number(2), inner.right)) : inner;
  const held = { type: "ArithVariable", name: "__value" };
  const isOver = binary(
    ">=",
    { type: "ArithAssignment", operator: "=", variable: "__value", value },
    number(2 ** bits),
  );
  const condition = binary("||", isOver, binary("<", held, number(-(2 ** bits))));
  return {
    type: "ArithTernary",
    condition,
    consequent: error(`a number over 2^${bits} would come out wrong; use python3`),
    alternate: held,
  };
}

/** just-bash lets a pattern that ends in a slash match files too. So its folders are listed first. */
function withFoldersOnly(node: CommandNode): CommandNode {
  const lists =
    node.type === "For"
      ? [node.words]
      : node.type === "SimpleCommand"
        ? [node.args, ...node.assignments.map(({ array }) => array)]
        : [];
  const steps: string[] = [];
  for (const each of lists.flatMap((list) => list ?? [])) {
    const last = each.parts.at(-1);
    if (last?.type !== "Literal" || !last.value.endsWith("/") || !each.parts.some(({ type }) => type === "Glob"))
      continue;
    const script = parse(":");
    Object.assign(script.statements[0]?.pipelines[0]?.commands[0] ?? {}, { name: each });
    const [list, pattern] = [`__folders${steps.length}`, serialize(script)];
    steps.push(`${list}=(); for __path in ${pattern}; do if [ -d "$__path" ]; then ${list}+=("\${__path%/}/"); fi; done
      if [ \${#${list}[@]} = 0 ] && ! shopt -q nullglob; then __path=${pattern}; ${list}=("$__path"); fi`);
    each.parts = word(`"\${${list}[@]}"`).parts;
  }
  if (steps.length === 0) return node;
  const { statements } = parse(`__status=$?\n${steps.join("\n")}\n(exit $__status) && :\n:`);
  statements.at(-1)?.pipelines[0]?.commands.splice(0, 1, node);
  return { type: "Group", body: statements, redirections: [] };
}
