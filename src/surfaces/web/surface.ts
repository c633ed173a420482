import type { Abilities } from "../../core/chat/surface.ts";
import type { Base } from "../../core/core.ts";
import { keepChatFile } from "../../core/inbox/chat-files.ts";
import { LocalSurface, MessageIds } from "../../core/local-surface.ts";
import type { FileToSend, Page } from "../../core/outbox/outbox.ts";
import type { Address, Transport } from "../../core/outbox/transport.ts";

export class WebSurface extends LocalSurface {
  readonly name = "console";
  readonly shows = "A web page shows your Markdown, with tables and code. It shows no HTML and no linked images.";
  readonly can: Abilities = { edit: true, openThreads: false, showBoards: false, ask: true, react: false };
}

/** The page reads the outbox itself, so to deliver a post is only to number it and keep its file. */
export class WebTransport implements Transport {
  readonly editGapMs = 0;
  readonly ids: MessageIds;
  readonly #dataDir: string;

  constructor({ config, clock }: Base) {
    this.ids = new MessageIds(clock);
    this.#dataDir = config.dataDir;
  }

  async send({ conversation }: Address, _: Page, file: FileToSend | undefined): Promise<string> {
    const message = this.ids.next();
    if (file) await keepChatFile(this.#dataDir, conversation.id, `${message}-0`, file);
    return message;
  }

  async edit(): Promise<boolean> {
    return true;
  }
}
