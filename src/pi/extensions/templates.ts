// Prompt templates as Pi's manual describes them. Pi does not export its own expansion.
const ARGUMENT = /(["'])((?:\\\1|(?!\\?\1).)*)\1(\S*)|\S+/gs;
const PLACEHOLDER = /\$(\d+|@|ARGUMENTS)|\$\{(\d+|@|ARGUMENTS):-([^}]*)\}|\$\{@:(\d+)(?::(\d+))?\}/g;

export function expandTemplate(template: string, line: string): string {
  const args = [...line.matchAll(ARGUMENT)].map(([word, quote, quoted = "", rest]) =>
    quote ? quoted.replaceAll(`\\${quote}`, quote) + rest : word,
  );
  const argument = (name: string): string => (/\d/.test(name) ? (args[Number(name) - 1] ?? "") : args.join(" "));
  const filled = template.replace(PLACEHOLDER, (_, bare, optional, fallback, from, length) => {
    if (from === undefined) return argument(bare ?? optional) || (fallback ?? "");
    return args
      .slice(Math.max(0, from - 1))
      .slice(0, length && Number(length))
      .join(" ");
  });
  // Pi would drop the words that a template has no place for.
  return template.search(PLACEHOLDER) < 0 ? `${filled}\n\n${line}`.trim() : filled;
}
