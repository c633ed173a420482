import type { Abilities } from "../../core/chat/surface.ts";
import { LocalSurface } from "../../core/local-surface.ts";
import type { Store } from "../../store/store.ts";

/** Whoever is at the terminal can read the config and the data, so they are the owner. */
export class TerminalSurface extends LocalSurface {
  readonly name = "terminal";
  readonly shows = "A terminal shows your text as it is: use little Markdown.";
  readonly can: Abilities;

  constructor(store: Store, attended: boolean) {
    super(store);
    this.can = { edit: false, openThreads: false, showBoards: false, ask: attended, react: false };
  }
}
