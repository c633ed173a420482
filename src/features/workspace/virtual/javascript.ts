// `node` for the virtual shell, on just-bash's `js-exec`. Its own `node` only prints help.
import { forEngine } from "./javascript-bootstrap.ts";
import type { ShellFs } from "./shell-files.ts";
import { stdinOf, type Tool, Unsupported } from "./tool.ts";

const TOO_MUCH_WORK = "JavaScript may compute for a few seconds only. Use python3, or work in parts";
/** The engine's own ignore the locale, and cannot be replaced. */
const NEEDS_LOCALE = /\.(toLocaleString|localeCompare)\(/;

export function node(fs: ShellFs): Tool {
  return async (given, context) => {
    const { exec, cwd, stdin, exportedEnv: env } = context;
    if (!exec) throw new Error("node cannot be run from here.");
    const isModule = given[0] === "--input-type=module";
    const [first = "-", ...rest] = given.slice(Number(isModule));
    const code = first === "-" ? stdinOf(context).toString() : inlineCode(first, rest[0] ?? "");
    const script = fs.resolvePath(cwd, first);
    const program = code ?? (await fs.readFile(script).catch(() => ""));
    const [, method] = NEEDS_LOCALE.exec(program) ?? [];
    if (method) throw new Unsupported(`${method} is not supported`);
    if (/\.forEach\(\s*async\b/.test(program))
      throw new Unsupported("forEach(async …) would hide a failure; use for…of");
    const words = code === undefined ? [first, ...rest] : ["-c", forEngine(code), ...rest.slice(Number(first !== "-"))];
    fs.script = script;
    try {
      const args = [...(isModule ? ["-m"] : []), ...words];
      const result = await exec("js-exec", { cwd, env, args, stdin: String(stdin), stdinKind: "bytes" });
      // The engine reports its own limit on computing as the one that it was given, which is a day.
      return {
        ...result,
        stderr: result.stderr
          .replace("bootstrap error: ", "")
          .replace(/Execution timeout: exceeded \d+ms limit/, TOO_MUCH_WORK),
      };
    } finally {
      fs.script = undefined;
    }
  };
}

function inlineCode(option: string, code: string): string | undefined {
  if (option === "-e" || option === "--eval") return code;
  return option === "-p" || option === "--print" ? `console.log(${code.replace(/;\s*$/, "")})` : undefined;
}
