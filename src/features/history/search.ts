import { type Conversation, conversationIn } from "../../core/chat/conversations.ts";
import { messageKey } from "../../core/inbox/input.ts";
import type { Found } from "../../core/surface-hooks.ts";
import { excerpt, queryTermsOf, rank } from "../../lib/text/search.ts";
import type { Store } from "../../store/store.ts";
import { type Match, matchesOf } from "./matches.ts";

export interface Hit extends Found {
  /** The surface's id of the chat message, if it was one and has been sent. */
  message?: string;
  untrusted: boolean;
}

export interface Search {
  query: string;
  limit: number;
  /** Ids of the only conversations to look in. */
  only?: string[];
  /** Picks those that the asker may read. It is asked about a conversation once, and only if that has a match. */
  readable(conversations: Conversation[]): Promise<Conversation[]>;
}

const EXCERPT = 400;

/** What was said in any conversation of any surface, best first, with one hit for a message. */
export async function searchHistory(store: Store, { query, limit, only, readable }: Search): Promise<Hit[]> {
  const terms = queryTermsOf(query);
  if (terms.length === 0) return [];
  const open = new Map<string, Conversation>();
  const closed = new Set<string>();
  for (;;) {
    const scope = only ? { only: only.filter((id) => !closed.has(id)) } : { except: [...closed] };
    const ranked = rank(await matchesOf(store, terms, scope), terms);
    const closedBefore = closed.size;
    // The parts of a long text may take several places.
    const best = (): Match[] => ranked.filter(({ conversation }) => !closed.has(conversation)).slice(0, 2 * limit);
    for (;;) {
      const unknown = [...new Set(best().map(({ conversation }) => conversation))].filter((id) => !open.has(id));
      if (unknown.length === 0) break;
      const rows = await store.db.selectFrom("conversations").selectAll().where("id", "in", unknown).execute();
      for (const conversation of await readable(rows.map(conversationIn))) open.set(conversation.id, conversation);
      for (const id of unknown) if (!open.has(id)) closed.add(id);
    }
    // Matches that the asker may not read can have crowded out others.
    if (closed.size === closedBefore) return (await hitsOf(store, best(), open, terms)).slice(0, limit);
  }
}

async function hitsOf(
  { db }: Store,
  matches: Match[],
  open: Map<string, Conversation>,
  terms: string[],
): Promise<Hit[]> {
  if (matches.length === 0) return [];
  const ids = matches.map(({ id }) => id);
  const rows = await db
    .selectFrom("history")
    .leftJoin("outbox", "outbox.key", "history.source")
    .selectAll("history")
    .select("outbox.message")
    .where("history.id", "in", ids)
    .execute();
  const inOrder = rows.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
  return inOrder.flatMap(({ source, turn, speaker, at, text, ...row }, index) => {
    const conversation = open.get(row.conversation);
    if (!conversation || inOrder.findIndex((other) => other.source === source) < index) return [];
    const heard = messageKey("");
    const message = source.startsWith(heard) ? source.slice(heard.length) : (row.message ?? undefined);
    return {
      conversation,
      turn,
      message,
      speaker,
      at,
      excerpt: excerpt(text, terms, EXCERPT),
      untrusted: row.untrusted === 1,
    };
  });
}
