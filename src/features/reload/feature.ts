import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { senderOf } from "../../core/settings/pending.ts";
import type { Check } from "../../lib/check.ts";
import { Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";

/** Takes up a changed config by restarting: a process can import its config, and the plugins in it, only once. */
export default function reload(core: Core<"models">): Feature<"chat"> {
  const { signals, log, restart } = core;
  const faults = async (): Promise<Check[]> => (await import("../../core/settings/faults.ts")).faultsOnDisk(core);

  // Each of the other processes has files of its own to check.
  async function follow(): Promise<void> {
    const found = await faults();
    for (const { name, detail, fix } of found) log.error(`not reloaded: ${name}: ${detail} ${fix}`);
    if (found.length === 0) restart?.();
  }
  signals.on("reload", (sender) => {
    if (restart && sender !== senderOf(signals).id) {
      follow().catch((error: unknown) => log.error({ err: error }, "not reloaded"));
    }
  });

  return {
    name: "reload",
    commands: [
      {
        name: "roundtable reload",
        description: "Check the config and .env, and restart the bot on them",
        async run() {
          if (!restart) throw new Problem("Only roundtable start can restart itself.", "End this, and run it again.");
          const lines = (await faults()).map(({ name, detail, fix = "" }) => `- ${plain(`${name}: ${detail} ${fix}`)}`);
          if (lines.length > 0) return ["Nothing was reloaded, and the bot runs on as it was.", ...lines].join("\n");
          await signals.emit("reload", senderOf(signals).id);
          restart();
          return "The config is sound, and the bot is restarting on it. What you write meanwhile is answered afterwards.";
        },
      },
    ],
  };
}
