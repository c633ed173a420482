// A page may show a secret that was typed into it: in a field's value, in its address, or in its own words.

const MASK = "[secret]";

/** Masks each secret, however short, in every spelling that a snapshot, an address or an error gives it. */
export function masker(secrets: string[]): (text: string) => string {
  const spellings = secrets.flatMap((secret) =>
    [secret, secret.replace(/\s+/g, " ").trim()].flatMap((text) => {
      const escaped = JSON.stringify(text).slice(1, -1);
      const inUrl = new URL("http://host");
      [inUrl.pathname, inUrl.search, inUrl.hash] = [text, text, text];
      return [
        ...[text, escaped].flatMap((each) => [each, each.replaceAll("'", "''")]),
        ...[encodeURIComponent(text), new URLSearchParams({ "": text }).toString().slice(1)],
        ...[inUrl.pathname, inUrl.search, inUrl.hash].map((part) => part.slice(1)),
        text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
        Buffer.from(text).toString("base64").replace(/=+$/, ""),
      ];
    }),
  );
  const longestFirst = [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
  if (longestFirst.length === 0) return (text) => text;
  const pattern = new RegExp(longestFirst.map((each) => RegExp.escape(each)).join("|"), "gi");
  return (text) => text.replace(pattern, MASK);
}
