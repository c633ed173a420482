import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { Indexer } from "./indexer.ts";

/** Search over all that was said. The index is apart from the transcripts, so it outlasts compaction and `new`. */
export default function history(core: Core<"chat">): Feature<"tools" | "end" | "chat" | "console" | "process"> {
  const indexer = new Indexer(core.store, core.secrets);

  const historySearch = turnTool({
    name: "history_search",
    description: "Search what was said in past conversations, by keywords.",
    parameters: z.object({ query: z.string().max(1000), channel: z.string().optional() }),
    tier: "member",
    readOnly: true,
    private: true,
    effects: { counted: ["made", "history search"] },
    step: () => ["Searching earlier conversations"],
    run: async (args, call) => (await import("./recall.ts")).recall(core, indexer, args, call),
  });

  return {
    name: "history",
    tools: [historySearch],
    async search(query, limit, mayRead) {
      const { searchHistory } = await import("./search.ts");
      return searchHistory(core.store, { query, limit, readable: async (all) => all.filter(mayRead) });
    },
    finish: ({ id }) => indexer.add(new Map([[id, core.clock()]])),
    undone: ({ id, endedAt }) => indexer.hideTurn(id, endedAt).then(() => []),
    async redone(_, turns) {
      for (const { id } of turns) await indexer.showTurn(id);
    },
    revised: (message, text) => indexer.revise(message, text),
    tidy: () => indexer.backfill(),
    erase: (conversation) => indexer.forgetConversation(conversation),
  };
}
