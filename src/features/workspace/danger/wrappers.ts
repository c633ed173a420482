import { type Arg, each, list, type Rule, UNKNOWN_ARG } from "./args.ts";

/** How to find the command among a wrapper's arguments. Any option that is not listed makes it uncertain. */
interface Wrapper {
  /** Options without a value. */
  flags?: string;
  /** Options with a value, attached or in the next word. */
  valued?: string;
  /** How many operands come before the command. */
  skip?: number;
}

const XARGS: Wrapper = {
  flags: "-0 -r -t -x --null --no-run-if-empty --verbose",
  valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
};

/** Programs that run another command, and are held when it is. */
export const WRAPPERS: [string, Rule][] = [
  ...each("builtin nohup busybox toybox", wrapper({})),
  ...each("env", wrapper({ flags: "- -i -0 --ignore-environment", valued: "-u -C --unset --chdir" })),
  ...each("sudo doas", wrapper({ flags: "-n -E -H", valued: "-u -g --user --group" })),
  ...each("exec", wrapper({ flags: "-c -l", valued: "-a" })),
  ...each("time", wrapper({ flags: "-p -v -a", valued: "-f -o --format --output" })),
  ...each("nice ionice", wrapper({ valued: "-n -c --adjustment" })),
  ...each("stdbuf", wrapper({ valued: "-i -o -e" })),
  ...each("setsid", wrapper({ flags: "-f -w" })),
  ...each("strace ltrace", wrapper({ flags: "-f -c", valued: "-e -o" })),
  ...each("taskset chrt", wrapper({ flags: "-c -f -r", skip: 1 })),
  ...each(
    "timeout",
    wrapper({ flags: "--foreground --preserve-status", valued: "-k -s --kill-after --signal", skip: 1 }),
  ),
  ...each("npx bunx pnpx uvx", packageRunner),
  ["command", commandRule],
  ["xargs", xargsRule],
];

/** `npx` and its kin, which run a program from a package. */
export function packageRunner(name: string): Rule {
  return wrapper({
    flags: "-y --yes --no --no-install -q --quiet -m --no-project --no-sync --frozen --locked --isolated --all-extras",
    valued: "-p --package --from --with --python --project --directory --extra --group --prefix -w --workspace",
  })(name);
}

function wrapper(shape: Wrapper): (name: string) => Rule {
  return (name) => (args, inner) => {
    const command = wrappedCommand(args, shape);
    return command ? inner(command) : `${name} runs a command that cannot be made out`;
  };
}

function wrappedCommand(args: Arg[], { flags = "", valued = "", skip = 0 }: Wrapper): Arg[] | undefined {
  const known = list(`${flags} -- --help --version`);
  const words = args.values();
  for (const word of words) {
    const { text } = word;
    if (known.includes(text) || /^\w+=/.test(text)) continue;
    if (!text.startsWith("-")) return [word, ...words].slice(skip);
    const option = list(valued).find((name) => text.startsWith(name));
    if (!option) return undefined;
    if (text === option) words.next();
  }
  return [];
}

/** `command -v` only looks a name up. */
function commandRule(...[args, inner]: Parameters<Rule>): string | undefined {
  return /^-[vV]$/.test(args[0]?.text ?? "") ? undefined : wrapper({ flags: "-p" })("command")(args, inner);
}

/** xargs adds words from its input: wherever the marker of `-I` stands, or else at the end. */
function xargsRule(...[args, inner]: Parameters<Rule>): string | undefined {
  const command = wrappedCommand(args, XARGS);
  if (!command) return "xargs runs a command that cannot be made out";
  if (command.length === 0) return undefined;

  const own = args.slice(0, -command.length).map(({ text }) => text);
  const position = own.findLastIndex((text) => text.startsWith("-I"));
  const marker = position < 0 ? undefined : own[position]?.slice(2) || own[position + 1];
  if (!marker) return inner([...command, UNKNOWN_ARG]);
  return inner(command.map((word) => (word.text.includes(marker) ? UNKNOWN_ARG : word)));
}
