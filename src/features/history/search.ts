import type { Selectable } from "kysely";
import { type Conversation, conversationIn } from "../../core/chat/conversations.ts";
import { messageKey } from "../../core/inbox/input.ts";
import type { Period } from "../../lib/local-time.ts";
import { queryTermsOf, rank, scorerAmong } from "../../lib/text/search.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { type Match, matchesOf } from "./matches.ts";
import { asConversation } from "./places.ts";

/** Something that was said. */
export interface Said extends Omit<Selectable<Tables["history"]>, "conversation"> {
  conversation: Conversation;
  /** The surface's id of the chat message, if it was one and has been sent. */
  message?: string;
}

export interface Search {
  query: string;
  limit: number;
  period?: Period;
  /** Ids of the only conversations and places to look in. */
  only?: string[];
  /** Picks those that the asker may read. It is asked about a conversation once, and only if that has a match. */
  readable(conversations: Conversation[]): Promise<Conversation[]>;
}

export interface Results {
  /** Best first, with one for a message. */
  hits: Said[];
  terms: string[];
  /** How well any row matches each of the terms. */
  scorer: ReturnType<typeof scorerAmong>;
}

/** What was said in any conversation of any surface, and in people's own channels. */
export async function searchHistory(
  store: Store,
  { query, limit, period = {}, only, readable }: Search,
): Promise<Results> {
  const terms = queryTermsOf(query);
  const open = new Map<string, Conversation>();
  const closed = new Set<string>();
  for (;;) {
    const scope = only ? { only: only.filter((id) => !closed.has(id)) } : { except: [...closed] };
    const matches = terms.length > 0 ? await matchesOf(store, terms, scope, period) : [];
    const scorer = scorerAmong(matches, terms);
    const ranked = rank(matches, terms, scorer);
    const closedBefore = closed.size;
    // The parts of a long text may take several places.
    const best = (): Match[] => ranked.filter(({ conversation }) => !closed.has(conversation)).slice(0, 2 * limit);
    for (;;) {
      const unknown = [...new Set(best().map(({ conversation }) => conversation))].filter((id) => !open.has(id));
      if (unknown.length === 0) break;
      for (const conversation of await readable(await lookUp(store, unknown))) open.set(conversation.id, conversation);
      for (const id of unknown) if (!open.has(id)) closed.add(id);
    }
    // Matches that the asker may not read can have crowded out others.
    if (closed.size > closedBefore) continue;
    const said = await saidIn(
      store,
      best().map(({ id }) => id),
      open,
    );
    const hits = said.filter(({ source }, index) => said.findIndex((other) => other.source === source) === index);
    return { hits: hits.slice(0, limit), terms, scorer };
  }
}

/** The rows with these ids, in that order, as far as they are in these conversations. */
export async function saidIn({ db }: Store, ids: number[], conversations: Map<string, Conversation>): Promise<Said[]> {
  if (ids.length === 0) return [];
  const rows = await db
    .selectFrom("history")
    .leftJoin("outbox", "outbox.key", "history.source")
    .selectAll("history")
    .select("outbox.message")
    .where("history.id", "in", ids)
    .execute();
  const heard = messageKey("");
  return rows
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .flatMap((row) => {
      const conversation = conversations.get(row.conversation);
      const message = row.source.startsWith(heard) ? row.source.slice(heard.length) : (row.message ?? undefined);
      return conversation ? { ...row, conversation, message } : [];
    });
}

async function lookUp({ db }: Store, ids: string[]): Promise<Conversation[]> {
  const conversations = await db.selectFrom("conversations").selectAll().where("id", "in", ids).execute();
  const places = await db.selectFrom("places").selectAll().where("id", "in", ids).execute();
  return [...conversations.map(conversationIn), ...places.map(asConversation)];
}
