import type { Outbox } from "../../core/outbox/outbox.ts";
import { linksIn, pageOf } from "./links.ts";

export function reportKey(task: string): string {
  return `report/${task}`;
}

/** Whether one of these chat messages is a worker's report, which stays untrusted however an agent comes by it. */
export async function includesReport(outbox: Outbox, messages: string[]): Promise<boolean> {
  for (const message of messages) if ((await outbox.identify(message))?.bundle.startsWith(reportKey(""))) return true;
  return false;
}

/** Adds the pages that were read and that the report does not cite. */
export function withSources(report: string, read: string[]): string {
  const cited = new Set(linksIn(report));
  const others = read.filter((url) => !cited.has(pageOf(url) ?? url));
  if (others.length === 0) return report;
  return [report, "", "Sources read:", ...others.map((url) => `- <${url}>`)].join("\n");
}
