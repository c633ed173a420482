import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { lazy } from "../../lib/async.ts";
import { type Check, failures } from "../../lib/check.ts";
import { Models } from "../../pi/models.ts";
import { commandOf } from "./commands.ts";

export async function* checks(
  config: Config,
  _: unknown,
  builtInTools: () => Promise<string[]>,
): AsyncGenerator<Check> {
  if (config.pi.extensions.length === 0) return;
  const { describeExtension } = await import("../../pi/extensions/describe.ts");
  try {
    const { extensions: host } = await Models.open(config.agentDir, { readOnly: true, config });
    await host?.start();
    for (const each of host?.all ?? [])
      yield {
        name: `extension ${each.name}`,
        ok: true,
        detail: describeExtension(each, host?.commands ?? [], await builtInTools()),
      };
    await host?.stop();
  } catch (error) {
    yield* failures("extensions", error);
  }
}

/** What Pi extensions give to turns and to the chat. Their providers are in the catalogue, and their skills in the library. */
export default function extensions(core: Core<"chat" | "models">): Feature<"prompt" | "tools" | "calls" | "chat">[] {
  const host = core.models.extensions;
  if (!host) return [];
  const hooks = lazy(async () => new (await import("./hooks.ts")).ExtensionHooks(core, host.all));
  const handles = (event: string): boolean => host.all.some(({ runner }) => runner.hasHandlers(event));
  return [
    {
      name: "extensions",
      commands: host.commands.map((command) => commandOf(core, command)),
      tools: async () => (await hooks()).tools(),
      prompt: async (attempt) => (await hooks()).prompt(attempt),
      // An extension may add a handler at any time, and without one the toolbox has less to do.
      get beforeCall(): Feature["beforeCall"] {
        return handles("tool_call") ? async (...call) => (await hooks()).beforeCall(...call) : undefined;
      },
      get filterResult(): Feature["filterResult"] {
        return handles("tool_result") ? async (...call) => (await hooks()).filterResult(...call) : undefined;
      },
    },
  ];
}
