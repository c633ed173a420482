import { type Arg, each, hasOption, list, type Rule, UNREADABLE, withText } from "./args.ts";

export const SHELLS = "sh bash dash zsh ksh ash fish csh tcsh";

const STREAM = /^(-$|\/dev\/|\/proc\/|<\()/;

/** Each field lists options. */
interface Interpreter {
  /** Take code from the command line or from standard input. */
  inline: string;
  /** Take the next word as their value, which is therefore not the script. */
  valued?: string;
  /** Need no script. */
  standalone?: string;
}

/** Running a script file is ordinary work. Code that is given inline or piped in is held. */
export const INTERPRETERS: [string, Rule][] = [
  ...each(
    SHELLS,
    interpreter({ inline: "-c -s -i --command", valued: "-o +o -O -eo -euo -euxo --rcfile --init-file" }),
  ),
  ...each("python pypy", interpreter({ inline: "-c -i", valued: "-W -X", standalone: "-V -m" })),
  ...each(
    "node nodejs tsx ts-node js-exec",
    interpreter({
      inline: "-e -p -i --eval --print",
      valued: "-r --require --import --loader --input-type --env-file -C --conditions",
      standalone: "-v --test --run",
    }),
  ),
  ...each("perl ruby lua rscript osascript", interpreter({ inline: "-e -E", valued: "-I -r", standalone: "-v" })),
  ...each("php", interpreter({ inline: "-r -R -B -E -a", valued: "-d -c", standalone: "-v -S" })),
  ...each("pwsh powershell", interpreter({ inline: "-c -C -e -E" })),
  ...each("deno", withText(/^(eval|repl|-)$/, UNREADABLE)),
  ...each("awk gawk mawk nawk", (name) => (args) => (args.some(awkRunsCommand) ? `${name} ${UNREADABLE}` : undefined)),
  // GNU sed's `e`, as a command or as a flag of `s`.
  ...each("sed", withText(/(^|[;{])\s?[\d$]*e(\s|$)|^s([/|#]).*\3[gip]{0,3}e[gip]{0,3}$/, UNREADABLE)),
];

function interpreter({ inline, valued = "", standalone = "" }: Interpreter): (name: string) => Rule {
  return (name) => (args) => {
    const reason = `${name} ${UNREADABLE}`;
    const words = args.values();
    for (const word of words) {
      if (STREAM.test(word.text)) return reason;
      if (word.computed && /^[-$`{]/.test(word.text) && !/\.\w+$/.test(word.text)) return reason;
      const isScript = !/^[-+]/.test(word.text);
      if (isScript || word.text === "--version" || word.text === "--help") return undefined;
      // Python's `-mpytest` is one option with its value, not a cluster.
      if (list(standalone).includes("-m") && word.text.startsWith("-m")) return undefined;
      if (hasOption([word], inline)) return reason;
      if (list(standalone).includes(word.text)) return hasOption(args, inline) ? reason : undefined;
      if (list(valued).includes(word.text)) words.next();
    }
    return reason;
  };
}

function awkRunsCommand({ text }: Arg): boolean {
  const code = text.replace(/"(?:[^"\\]|\\.){0,500}"/g, '""');
  return /\bsystem\s*\(|\|&?\s*getline|\bprintf?\b[^;}|\n]{0,200}\|(?!\|)/.test(code);
}
