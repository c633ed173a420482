// Programs of just-bash that need only a small mend or a refusal.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { runOnBytes } from "./bytes.ts";
import { grep } from "./grep.ts";
import { failure, parseOptions, spell, type Tool, Unsupported } from "./tool.ts";

/** Of two files with one name, the second would replace the first. */
function intoFolder(name: string): Tool {
  return async (args, { fs, cwd }, run) => {
    const { options, operands } = parseOptions(args, "t");
    if (options.some(([option]) => option === "-t")) return run(args);
    const paths = operands.map((word) => fs.resolvePath(cwd, word));
    const target = paths.pop() ?? "";
    if (paths.includes(target)) return failure(`${name}: '${args.at(-1)}' is both the source and the target`);
    const folder =
      args.at(-1)?.endsWith("/") && paths[0] && !(await fs.stat(paths[0]).catch(() => undefined))?.isDirectory
        ? target
        : posix.dirname(target);
    // just-bash would make the folder, or a file of its name.
    if (!(await fs.exists(folder))) return failure(`${name}: cannot write to '${args.at(-1)}': No such directory`);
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

const HIGH_BYTES = /(?<!\\)(\\x[89a-f][\da-f]|\\0?[23][0-7]{2})+/gi;
const ANY_BYTES = "these bytes would be written as characters; python3 writes any bytes";

function refuseLongNumbers(words: string[]): void {
  if (words.some((word) => /^-?\d+$/.test(word) && !Number.isSafeInteger(Number(word)))) {
    throw new Unsupported("a number over 2^53 would be rounded; use python3");
  }
}

const printf: Tool = async (args, _, run) => {
  const start = args[0] === "-v" ? 3 : args[0] === "--" ? 2 : 1;
  const format = args[start - 1] ?? "";
  for (const escapes of format.match(HIGH_BYTES) ?? []) {
    const bytes = escapes
      .split("\\")
      .slice(1)
      .map((code) => Number(code.startsWith("x") ? `0${code}` : `0o${code}`));
    if (!isUtf8(Buffer.from(bytes))) throw new Unsupported(ANY_BYTES);
  }
  if (/%[-\d.]*[*(]/.test(format)) return run(args);
  const places = [...format.replaceAll("%%", "").matchAll(/%[-+ #'\d]*(?:\.(\d+))?l*([a-z])/gi)];
  const values = args.slice(start).map((value, index) => {
    const [, digits = 6, kind = "s"] = places[index % places.length] ?? [];
    if ("diuxX".includes(kind)) refuseLongNumbers([value]);
    // just-bash rounds a half up, where C rounds it to the even digit.
    const isHalf = kind === "f" && Math.abs(Number(value) * 2 ** (Number(digits) + 1)) % 2 === 1;
    const shortened = Math.trunc(Number(value) * 10 ** Number(digits));
    return isHalf && shortened % 2 === 0 ? String(shortened / 10 ** Number(digits)) : value;
  });
  return run([...args.slice(0, start), ...values]);
};

function grepWith(option: string): Tool {
  return (args, context) => grep([option, ...args], context, (words) => runOnBytes("grep", words, context));
}

export const SMALL_TOOLS: Record<string, Tool> = {
  printf,
  cp: intoFolder("cp"),
  mv: intoFolder("mv"),
  egrep: grepWith("-E"),
  fgrep: grepWith("-F"),
  echo(args, _, run) {
    if (/^-n?e/.test(args[0] ?? "") && args.join().match(HIGH_BYTES)) throw new Unsupported(ANY_BYTES);
    return run(args);
  },
  expr(args, _, run) {
    refuseLongNumbers(args);
    return run(args);
  },
  rg(args, _, run) {
    if (args.some((word) => /^-(\w*w|-word)/.test(word)) && /\P{ASCII}/u.test(args.join()))
      throw new Unsupported("-w knows only ASCII words; use grep -w");
    return run(args);
  },
  xargs(args, { stdin, exec, cwd, exportedEnv: env }, run) {
    const found = args.findIndex((word, at) => !word.startsWith("-") && !/^-[nIPd]$/.test(args[at - 1] ?? ""));
    const end = found < 0 ? args.length : found;
    const options = args.slice(0, end).flatMap((word) => /^(-[nIPd])(.+)/s.exec(word)?.slice(1) ?? word);
    // just-bash hangs when commands that run side by side write files, so they run one by one.
    while (options.includes("-P")) options.splice(options.indexOf("-P"), 2);
    if (!options.some((word) => /^-(\w*0|d|-null)/.test(word))) {
      if (/["'\\]/.test(String(stdin)))
        throw new Unsupported("quotes and backslashes in the input are not read; use -0 or -d '\\n'");
      if (options.includes("-I")) options.push("-d", "\n");
    }
    const [program = "echo", ...words] = args.slice(end);
    // Without input, just-bash runs nothing.
    if (exec && !String(stdin).trim() && !options.some((word) => /^-(\w*r|I|-no-run|-help)/.test(word))) {
      return exec("command", { cwd, env, args: [program, ...words] }).then((result) => ({
        ...result,
        exitCode: result.exitCode && 123,
      }));
    }
    return run([...options, ...args.slice(end)]);
  },
  /** just-bash reads its times as UTC. */
  async touch(args, { exec, cwd, exportedEnv: env }, run) {
    const { options, operands } = parseOptions(args, "dtr");
    const option = options.find(([name]) => /^-([dt]|-date)$/.test(name));
    if (!option || !exec) return run(args);
    const time =
      option[0] === "-t" ? option[1]?.replace(/^(\d{8})(\d\d)(\d\d)/, "$1 $2:$3").replace(".", ":") : option[1];
    const read = await exec("date", { cwd, env, args: ["-d", time ?? "", "+%s"] });
    if (read.exitCode !== 0) return read;
    option.splice(0, 2, "-d", new Date(Number(read.stdout) * 1000).toISOString());
    return run([...spell(options), "--", ...operands]);
  },
  async uniq(args, _, run) {
    const result = await run(args);
    if (!args.some((word) => /^-(\w*c|-count)/.test(word))) return result;
    return { ...result, stdout: result.stdout.replace(/^ *\d+/gm, (count) => count.padStart(7)) };
  },
  async stat(args, _, run) {
    const [unknown] = /%[^nNsFaAuUgG%]/.exec(args.join(" ")) ?? [];
    if (unknown) throw new Unsupported(`${unknown} is not supported; date -r FILE gives a file's time`);
    // just-bash counts the file's type among its permissions.
    const result = await run(args.map((word) => word.replaceAll("%a", "\0%a\0")));
    return {
      ...result,
      stdout: result.stdout.replace(/\0(\d+)\0/g, (_, mode: string) => (Number(`0o${mode}`) & 0o7777).toString(8)),
    };
  },
};
