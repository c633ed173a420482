// `node` for the virtual shell, on just-bash's `js-exec`. Its own `node` only prints help.
import { type CustomCommand, defineCommand, MountableFs } from "just-bash";

/** Scripts take their arguments from the third on, as in Node. */
export const JAVASCRIPT = { bootstrap: 'process.argv.unshift("node");' };

const TOO_MUCH_WORK = "JavaScript may compute for a few seconds only. Use python3, or work in parts";

/** The engine takes a shebang for a syntax error, so it reads its script with a comment in that place. */
export class ShellFs extends MountableFs {
  /** The file that `node` is running. */
  script: string | undefined;

  override async readFile(...args: Parameters<MountableFs["readFile"]>): Promise<string> {
    const text = await super.readFile(...args);
    return args[0] === this.script ? text.replace(/^#!/, "//") : text;
  }
}

export function node(fs: ShellFs): CustomCommand {
  return defineCommand("node", async (given, { exec, cwd, stdin }) => {
    if (!exec) throw new Error("node cannot be run from here.");
    const isModule = given[0] === "--input-type=module";
    const [first = "-", ...rest] = given.slice(Number(isModule));
    const args = [...(isModule ? ["-m"] : []), ...engineArguments(first, rest)];
    fs.script = fs.resolvePath(cwd, first);
    try {
      const result = await exec("js-exec", { cwd, args, stdin: String(stdin), stdinKind: "bytes" });
      // The engine reports its own limit on computing as the one that it was given, which is a day.
      return { ...result, stderr: result.stderr.replace(/Execution timeout: exceeded \d+ms limit/, TOO_MUCH_WORK) };
    } finally {
      fs.script = undefined;
    }
  });
}

function engineArguments(first: string, rest: string[]): string[] {
  const [code = "", ...after] = rest;
  if (first === "-e" || first === "--eval") return ["-c", code, ...after];
  if (first === "-p" || first === "--print") return ["-c", `console.log(${code.replace(/;\s*$/, "")})`, ...after];
  return first === "-" ? rest : [first, ...rest];
}
