import { linksIn } from "../../core/inbox/links.ts";

/** The pages that an event links to, also where JSON, a form, HTML or Slack's `<url|label>` has disguised them. */
export function linksOfEvent(text: string): string[] {
  const unescaped = text.replace(/\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g, (written) => JSON.parse(`"${written}"`));
  const fields = /^\S+=\S+$/.test(text) ? [...new URLSearchParams(text).values()] : [];
  const readings = [text, unescaped, ...fields].flatMap((each) => [
    each,
    each.replaceAll("&amp;", "&").replaceAll("|", " "),
  ]);
  return [...new Set(readings)].flatMap(linksIn);
}
