import { linksIn, pageOf } from "../../core/inbox/links.ts";

/** Adds the pages that were read and that the report does not cite. */
export function withSources(report: string, read: string[]): string {
  const cited = new Set(linksIn(report));
  const others = read.filter((url) => !cited.has(pageOf(url) ?? url));
  if (others.length === 0) return report;
  return [report, "", "Sources read:", ...others.map((url) => `- <${url}>`)].join("\n");
}
