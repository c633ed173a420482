// The browser's process. Its first message has the settings, and each further one is a call.
import { rmSync } from "node:fs";
import { flushCompileCache } from "node:module";
import { tmpdir } from "node:os";
import { stripVTControlCharacters } from "node:util";
import { atMost } from "../async.ts";
import { SECOND } from "../time.ts";
import { masker } from "./masking.ts";
import type { Reply, Request, Settings } from "./protocol.ts";
import { Tabs } from "./tabs.ts";

process.once("message", (settings: Settings) => {
  const mask = masker(settings.secrets);
  const tabs = new Tabs(settings, mask, () => void end());
  let isEnding = false;

  async function end(): Promise<void> {
    if (isEnding) return;
    isEnding = true;
    await atMost(
      2 * SECOND,
      tabs.close().catch(() => {}),
    );
    flushCompileCache();
    // The bot may have been killed, and cannot do it then.
    process.once("exit", () => rmSync(tmpdir(), { recursive: true, force: true, maxRetries: 5 }));
    process.exit();
  }

  async function answer({ id, method, args }: Request): Promise<Reply> {
    try {
      return { id, result: await (tabs[method] as (...args: unknown[]) => Promise<unknown>)(...args) };
    } catch (error) {
      // Playwright's log of the call would repeat what was typed.
      const [cause = ""] = stripVTControlCharacters((error as Error).message).split("\nCall log:");
      return {
        id,
        error: mask(cause.replace(/^\w+\.\w+: (Error: )?/, ""))
          .trim()
          .slice(0, 1000),
      };
    }
  }

  process.on("message", (request: Request) => answer(request).then((reply) => process.send?.(reply, () => {})));
  process.on("disconnect", end);
  // A page that closes leaves Playwright's waits behind.
  process.on("unhandledRejection", () => {});
});
