// The virtual shell's programs: just-bash's, mended or refused where they are known to be wrong, and a few of our own.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { type CustomCommand, defineCommand, getCommandNames } from "just-bash";
import { awk } from "./awk.ts";
import { runOnBytes } from "./bytes.ts";
import { date } from "./date.ts";
import { grep } from "./grep.ts";
import { node } from "./javascript.ts";
import { jq } from "./jq.ts";
import { python } from "./python.ts";
import { sed } from "./sed.ts";
import type { ShellFs } from "./shell-files.ts";
import { sqlite3 } from "./sqlite.ts";
import { failure, parseOptions, type Tool, Unsupported } from "./tool.ts";

const READS_TEXT = /^(awk|sed|[ef]?grep|rg|sort|uniq|comm|join|paste|tr|tac|rev|nl|fold|(un)?expand|column|diff)$/;
/** They run other commands, whose complaints are not theirs. */
const LEFT_ALONE = /^(bash|sh|env|time|timeout|true|false)$/;
const OWN_REFUSAL =
  /^(\w+): ((invalid|unrecognized|unknown) (option|predicate|number of)|invalid regular|Unexpected token|.*(not supported|not permitted|unsupported|not implemented)).*/im;

/** Of two files with one name, the second would replace the first. */
function intoFolder(name: string): Tool {
  return async (args, { fs, cwd }, run) => {
    const paths = parseOptions(args, "t").operands.map((word) => fs.resolvePath(cwd, word));
    const target = paths.pop() ?? "";
    if (paths.includes(target)) return failure(`${name}: '${args.at(-1)}' is both the source and the target`);
    const names = paths.map((path) => posix.basename(path));
    const taken = new Set<string>();
    for (const [index, path] of paths.entries()) {
      const base = names[index] ?? "";
      if (taken.has(base) && !args.includes("-n") && (name === "mv" || (await fs.stat(path)).isFile)) {
        return failure(
          `${name}: nothing was done, because more than one file is named '${base}', and one would overwrite the other`,
        );
      }
      taken.add(base);
    }
    return run(args.map((word) => (name === "cp" && /^-[a-zA-Z]+$/.test(word) ? word.replace("a", "rp") : word)));
  };
}

/** just-bash would write an escaped byte as a character, and round a long number. */
const printf: Tool = async (args, _, run) => {
  const format = args[args[0] === "-v" ? 2 : 0] ?? "";
  for (const escapes of format.match(/(?<!\\)(\\x[89a-f][\da-f]|\\[23][0-7]{2})+/gi) ?? []) {
    const bytes = escapes
      .split("\\")
      .slice(1)
      .map((code) => Number(code.startsWith("x") ? `0${code}` : `0o${code}`));
    if (!isUtf8(Buffer.from(bytes))) throw new Unsupported("only UTF-8 can be written; python3 writes any bytes");
  }
  if (
    /%[-\d]*[diuxX]/.test(format) &&
    !format.includes("s") &&
    args.some((word) => /^-?\d+$/.test(word) && !Number.isSafeInteger(Number(word)))
  ) {
    throw new Unsupported("a number over 2^53 would be rounded; print it with %s");
  }
  return run(args);
};

const MENDED: Record<string, Tool> = {
  awk,
  date,
  grep,
  jq,
  printf,
  sed,
  sqlite3,
  cp: intoFolder("cp"),
  mv: intoFolder("mv"),
  xargs(args, _, run) {
    const end = args.findIndex((word, at) => !word.startsWith("-") && !/^-[nIPd]$/.test(args[at - 1] ?? ""));
    return run(
      args.flatMap((word, at) => (end < 0 || at < end ? (/^(-[nIPd])(.+)/.exec(word)?.slice(1) ?? word) : word)),
    );
  },
  async uniq(args, _, run) {
    const result = await run(args);
    if (!args.some((word) => /^-(\w*c|-count)/.test(word))) return result;
    return { ...result, stdout: result.stdout.replace(/^ *\d+/gm, (count) => count.padStart(7)) };
  },
  async stat(args, _, run) {
    // just-bash counts the file's type among its permissions.
    const result = await run(args.map((word) => word.replaceAll("%a", "\0%a\0")));
    return {
      ...result,
      stdout: result.stdout.replace(/\0(\d+)\0/g, (_, mode: string) => (Number(`0o${mode}`) & 0o7777).toString(8)),
    };
  },
};

export function programs(fs: ShellFs, refuse: (reason: string) => void): CustomCommand[] {
  const tools: Record<string, Tool> = { ...MENDED, python3: python(fs), python: python(fs), node: node(fs) };
  const names = new Set([...getCommandNames().filter((name) => !LEFT_ALONE.test(name)), ...Object.keys(tools)]);
  return [...names].map((name) =>
    defineCommand(name, async (args, context) => {
      const original = context.origCommand ?? (() => Promise.reject(new Error("not found")));
      const run = READS_TEXT.test(name) ? (words: string[]) => runOnBytes(name, words, context, original) : original;
      try {
        const result = await (tools[name]?.(args, context, run) ?? run(args));
        const [complaint, source] = OWN_REFUSAL.exec(result.stderr) ?? [];
        if (complaint && source === name) refuse(complaint);
        const stderr = result.stderr + fs.takeStderr();
        return stderr === result.stderr ? result : { ...result, stderr };
      } catch (error) {
        if (!(error instanceof Unsupported)) throw error;
        refuse(`${name}: ${error.message}`);
        return failure(`${name}: ${error.message}`);
      }
    }),
  );
}
