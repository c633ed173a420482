// Books raise and strike text by a class in their style sheet, which officeparser does not read.

const TAGS = Object.entries({
  sup: /vertical-align:\s*(super|top|text-top|[\d.]*[1-9])|(?<![-\w])top:\s*-[\d.]*[1-9]/,
  sub: /vertical-align:\s*(sub|-[\d.]*[1-9])|(?<![-\w])top:\s*[\d.]*[1-9]/,
  s: /text-decoration[^;]*line-through/,
});
const SMALLER = /font-size:\s*(0?\.\d+r?em|\d\d(\.\d+)?%|[-x]*small)|vertical-align:\s*su/;
const SPAN = /(<span\b[^<>]*\bclass=["']([^"'<>]*)["'][^<>]*>)([^<]+)(?=<\/span>)/g;

/** Gives the function that spells out in a page what the classes of its spans do, or nothing if they do none of this. */
export function classesIn(css: string): ((html: string) => string) | undefined {
  const tags = new Map<string, string[]>();
  for (const rule of css.split("}")) {
    const [selectors = "", settings = ""] = rule.split("{").slice(-2);
    const own = TAGS.filter(([tag, sets]) => sets.test(settings) && (tag === "s" || SMALLER.test(settings)));
    for (const selector of own.length > 0 ? selectors.split(",") : []) {
      const [, name] = /^(?:span)?\.([\w-]+)$/.exec(selector.split("*/").at(-1)?.trim() ?? "") ?? [];
      if (name)
        tags.set(
          name,
          own.map(([tag]) => tag),
        );
    }
  }
  if (tags.size === 0) return undefined;
  return (html) =>
    html.replace(SPAN, (_, start: string, classes: string, text: string) => {
      const own = classes.split(/\s+/).flatMap((name) => tags.get(name) ?? []);
      return start + own.reduce((inner, tag) => `<${tag}>${inner}</${tag}>`, text);
    });
}
