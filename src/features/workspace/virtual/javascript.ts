// `node` for the virtual shell, on just-bash's `js-exec`. Its own `node` only prints help.
import type { ShellFs } from "./shell-files.ts";
import type { Tool } from "./tool.ts";

const TOO_MUCH_WORK = "JavaScript may compute for a few seconds only. Use python3, or work in parts";

export function node(fs: ShellFs): Tool {
  return async (given, { exec, cwd, stdin, exportedEnv: env }) => {
    if (!exec) throw new Error("node cannot be run from here.");
    const isModule = given[0] === "--input-type=module";
    const [first = "-", ...rest] = given.slice(Number(isModule));
    const args = [...(isModule ? ["-m"] : []), ...engineArguments(first, rest)];
    fs.script = fs.resolvePath(cwd, first);
    try {
      const result = await exec("js-exec", { cwd, env, args, stdin: String(stdin), stdinKind: "bytes" });
      // The engine reports its own limit on computing as the one that it was given, which is a day.
      return { ...result, stderr: result.stderr.replace(/Execution timeout: exceeded \d+ms limit/, TOO_MUCH_WORK) };
    } finally {
      fs.script = undefined;
    }
  };
}

function engineArguments(first: string, rest: string[]): string[] {
  const [code = "", ...after] = rest;
  if (first === "-e" || first === "--eval") return ["-c", code, ...after];
  if (first === "-p" || first === "--print") return ["-c", `console.log(${code.replace(/;\s*$/, "")})`, ...after];
  return first === "-" ? rest : [first, ...rest];
}
