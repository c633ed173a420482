// just-bash runs every executable file as a shell script. So `./x.py` is rewritten to `__run ./x.py`.
import { posix } from "node:path";
import type { SimpleCommandNode, TransformPlugin } from "just-bash";
import type { Tool } from "./tool.ts";

export const RUN = "__run";
const SHEBANG = /^#!\s*(?:\S*\/env\s+(?:-\S+\s+)*)?(\S+)/;

/** Runs an executable file with the program that its first line names. Any other path is left to just-bash. */
export const runByShebang: Tool = async (args, { fs, cwd, env, exportedEnv, stdin, exec }) => {
  if (!exec) throw new Error("A script cannot be run from here.");
  const path = fs.resolvePath(cwd, args[0] ?? "");
  const stats = await fs.stat(path).catch(() => undefined);
  const text = stats?.isFile && stats.mode & 0o111 ? await fs.readFile(path) : "";
  const program = posix.basename(SHEBANG.exec(text)?.[1] ?? "").replace(/^(python3)\.\d+$/, "$1");
  const options = { cwd, env: Object.fromEntries(env), stdin: String(stdin), stdinKind: "bytes" } as const;
  // A nested command is given variables, but not which of them are exported.
  const exports = Object.keys(exportedEnv ?? {}).map((name) => `${name}="$${name}"`);
  return exec([...exports, "command"].join(" "), { ...options, args: program ? [program, ...args] : args });
};

export const shebangs: TransformPlugin = {
  name: "shebangs",
  transform({ ast }) {
    for (const command of commandsIn(ast)) {
      if (!command.name || !JSON.stringify(command.name).includes("/")) continue;
      command.args.unshift(command.name);
      command.name = { type: "Word", parts: [{ type: "Literal", value: RUN }] };
    }
    return { ast };
  },
};

function commandsIn(node: unknown): SimpleCommandNode[] {
  if (typeof node !== "object" || node === null) return [];
  const within = Object.values(node).flatMap(commandsIn);
  return "type" in node && node.type === "SimpleCommand" ? [node as SimpleCommandNode, ...within] : within;
}
