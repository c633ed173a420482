import type { IncomingMessage } from "node:http";
import type { Tag } from "./chat/board.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { ChatMessage, Place, Remark } from "./chat/surface.ts";
import type { Feature } from "./feature.ts";
import type { StoredTurn } from "./records/turns.ts";
import type { Found, HttpReply, LibraryTab } from "./surface-hooks.ts";

/** Passes on to the features what a surface, or the HTTP port, learns outside any turn. */
export class Hooks {
  readonly #features: Feature[];

  constructor(features: Feature[]) {
    this.#features = features;
  }

  async overheard(conversation: Conversation, post: Required<ChatMessage>): Promise<void> {
    for (const feature of this.#features) await feature.overheard?.(conversation, post);
  }

  async remarked(place: Place, remark: Remark): Promise<void> {
    for (const feature of this.#features) await feature.remarked?.(place, remark);
  }

  async revised(message: string, text?: string): Promise<void> {
    for (const feature of this.#features) await feature.revised?.(message, text);
  }

  async retagged(post: Conversation, tag: Tag): Promise<void> {
    for (const feature of this.#features) await feature.retagged?.(post, tag);
  }

  get libraryTabs(): LibraryTab[] {
    return this.#features.flatMap(({ libraryTabs }) => libraryTabs ?? []);
  }

  async search(...search: Parameters<NonNullable<Feature["search"]>>): Promise<Found[]> {
    return (await Promise.all(this.#features.map((feature) => feature.search?.(...search) ?? []))).flat();
  }

  explain(turn: StoredTurn): string {
    return this.#features.flatMap((feature) => feature.explain?.(turn) ?? []).join("\n");
  }

  async serve(request: IncomingMessage): Promise<HttpReply | undefined> {
    for (const feature of this.#features) {
      const reply = await feature.serve?.(request);
      if (reply) return reply;
    }
    return undefined;
  }
}
