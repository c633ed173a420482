import type { Core } from "../../core/core.ts";
import { tag } from "../../core/inbox/envelope.ts";
import { KnownLinks, scopesOf } from "../../core/inbox/known-links.ts";
import { linksFound } from "../../core/inbox/links.ts";
import type { Call } from "../../core/tool.ts";
import { abridge } from "../../lib/text/words.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import type { McpServer } from "./server.ts";

/** What the server's text is called in the context, and on a card. */
export function sourceOf({ setup }: McpServer): string {
  return `the MCP server ${setup.name}`;
}

/** Makes a call, and gives its result as the model is to read it. */
export async function outcomeOf(
  core: Core<"chat" | "workspace" | "team">,
  server: McpServer,
  tool: string,
  args: Record<string, unknown>,
  call: Call,
): Promise<ToolOutcome> {
  const { turn, signal, room } = call;
  const { trusted } = server.setup.entry;
  // Before the call, since a failure quotes the server too.
  if (!trusted) turn.distrust(sourceOf(server));
  const { text: said, failed, files = [], links = [] } = await server.call(tool, args, signal);
  const pages = linksFound(links.join("\n"), JSON.stringify(args));
  if (pages.length > 0) {
    await turn.commit(() => new KnownLinks(core).add(scopesOf(turn.conversation.id, turn.plan.context), pages));
  }
  const received = files.length > 0 ? await (await import("./files.ts")).receiveFiles(core, call, files) : undefined;
  const text = [said, ...(received?.lines ?? [])].filter(Boolean).join("\n");
  const outcome = { text, failed, images: received?.images };
  if (trusted || !text) return outcome;
  const whole = tag("output", { untrusted: "true" }, abridge(core.secrets.redact(text), room));
  return { ...outcome, text: whole, enveloped: true };
}
