import type { Command } from "../../config/plugin.ts";
import { conversationOf } from "../../core/commands.ts";
import type { Core } from "../../core/core.ts";
import { newContext } from "../../core/inbox/input.ts";
import { pastLimit } from "../../core/inbox/intake.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { explain } from "../../lib/problem.ts";
import { fenced } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";
import type { NamedCommand } from "../../pi/extensions/host.ts";

const SHOWN = 900;

/** The owner's command. A template, or what the command sends, goes to the channel's agent as the owner's message. */
export function commandOf(
  core: Core<"chat">,
  { name, description, extension, original, template }: NamedCommand,
): Command<Invocation> {
  return {
    name,
    description,
    options: [{ name: "arguments", description: "What would follow the command in Pi" }],
    async run({ arguments: args = "" }, invocation) {
      const { runCommand } = await import("../../pi/extensions/events.ts");
      const { expandTemplate } = await import("../../pi/extensions/templates.ts");
      if (template !== undefined) return send(core, invocation, expandTemplate(template, args));
      const [shown, sent]: [string[], string[]] = [[], []];
      await runCommand(
        extension,
        { notify: (text) => shown.push(text), send: (text) => sent.push(text) },
        original,
        args,
      ).catch((cause: unknown) => {
        throw new Error(`/${name} of the extension ${extension.name} failed: ${explain(cause)}`, { cause });
      });
      for (const text of sent) shown.push(await send(core, invocation, text));
      return shown.join("\n") || `/${name} ran, and had nothing to show.`;
    },
  };
}

async function send(core: Core<"chat">, invocation: Invocation, text: string): Promise<string> {
  const { id, host } = conversationOf(invocation);
  const { tier: _, ...person } = invocation.person;
  const [key, at] = [`extension/${crypto.randomUUID()}`, core.clock()];
  const refusal = text.trim() ? await pastLimit(core, id, invocation.person, at) : "There is nothing to send.";
  if (refusal) throw new Error(refusal);
  await core.inbox.add(key, id, { kind: "message", person, text, at, context: newContext(key, at) });
  return `Sent to ${host}:\n${fenced(cut(core.secrets.redact(text), SHOWN))}`;
}
