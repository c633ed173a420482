import { z } from "zod";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { excerpt } from "../../lib/text/search.ts";
import { Indexer } from "./indexer.ts";
import { isPlace, Places } from "./places.ts";

const EXCERPT = 400;

/** Search over all that was said. The index is apart from the transcripts, so it outlasts compaction and `new`. */
export default function history(
  core: Core<"chat" | "team">,
): Feature<"tools" | "end" | "chat" | "console" | "process"> {
  const indexer = new Indexer(core);
  const places = new Places(core);

  const historySearch = turnTool({
    name: "history_search",
    description: "Search what was said in past conversations, by keywords. since and before are dates.",
    parameters: z.object({
      query: z
        .string()
        .max(1000)
        .refine((text) => text.trim(), "Give keywords. channel_read gives all that was said in some days"),
      channel: z.string().optional(),
      since: z.string().optional(),
      before: z.string().optional(),
    }),
    aliases: { after: "since" },
    tier: "member",
    readOnly: true,
    private: true,
    effects: { counted: ["made", "history search"] },
    step: () => ["Searching earlier conversations"],
    run: async (args, call) => (await import("./recall.ts")).recall(core, indexer, args, call),
  });

  return {
    name: "history",
    forGuests: ["finish"],
    tools: [historySearch],
    async search(query, limit, mayRead) {
      const { searchHistory } = await import("./search.ts");
      // Only the chat could say who may read a place.
      const readable = async (all: Conversation[]): Promise<Conversation[]> =>
        all.filter((each) => !isPlace(each) && mayRead(each));
      const { hits, terms } = await searchHistory(core.store, { query, limit, readable });
      return hits.map((hit) => ({ ...hit, excerpt: excerpt(hit.text, terms, EXCERPT) }));
    },
    finish: ({ id }) => indexer.add(new Map([[id, core.clock()]])),
    undone: ({ id, endedAt }) => indexer.hideTurn(id, endedAt).then(() => []),
    async redone(_, turns) {
      for (const { id } of turns) await indexer.showTurn(id);
    },
    revised: (message, text) => indexer.revise(message, text),
    remarked: (place, remark) => places.keep(place, [remark]),
    tick: () => places.sweep(),
    close: async () => places.close(),
    tidy: async () => (await indexer.backfill()) || indexer.backfillNames(),
    erase: (conversation) => indexer.forgetConversation(conversation),
  };
}
