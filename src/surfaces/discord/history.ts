import { SnowflakeUtil } from "discord.js";
import { MINUTE } from "../../lib/time.ts";

const PAGE = 100;
/** Discord takes no id past 63 bits, of which 41 count milliseconds. */
const LAST_MOMENT = 2 ** 41 - 1;
/** How far this machine's clock may run ahead of Discord's. */
export const CLOCK_SLACK = 10 * MINUTE;

/** The lowest id that a message written at that moment can have. */
export function idAt(timestamp: number): string {
  const sinceEpoch = Math.min(Math.max(0, Math.floor(timestamp) - SnowflakeUtil.epochNumber), LAST_MOMENT);
  return String(BigInt(sinceEpoch) << 22n);
}

export function isAfter(id: string, other: string): boolean {
  return BigInt(id) > BigInt(other);
}

export function latest(...ids: string[]): string {
  return ids.reduce((a, b) => (isAfter(a, b) ? a : b));
}

export function earliest(...ids: string[]): string {
  return ids.reduce((a, b) => (isAfter(a, b) ? b : a));
}

/** Every message after an id, oldest first. Discord gives the oldest page, and lists it newest first. */
export async function* messagesAfter<Message extends { id: string }>(
  start: string,
  fetchPage: (query: { after: string; limit: number }) => Promise<Message[]>,
): AsyncGenerator<Message> {
  let after: string | undefined = start;
  while (after) {
    const page: Message[] = await fetchPage({ after, limit: PAGE });
    const inOrder = page.toSorted((a, b) => (isAfter(a.id, b.id) ? 1 : -1));
    yield* inOrder;
    after = page.length < PAGE ? undefined : inOrder.at(-1)?.id;
  }
}
