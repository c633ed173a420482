import type { Path } from "../../config/tree.ts";
import type { Core } from "../../core/core.ts";
import { makeChange } from "../../core/settings/changes.ts";
import { SETTING } from "../../core/settings/pending.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { isPassing } from "../../store/faults.ts";
import { whenInEffect } from "./take-up.ts";

/** Takes back what a turn, or an undo, did to the settings. Returns what it had to leave. */
export async function undoSettings(core: Core<"chat" | "turns" | "models">, turn: number): Promise<string[]> {
  const { revisions, turns, inbox, surface, secrets } = core;
  const { conversation } = (await turns.get(turn)) ?? {};
  const [running] = await turns.running(conversation);
  const [asked] = await inbox.ofTurn(running?.id ?? -1);
  // An admin may undo anyone's turn, but only the owner changes settings.
  const isOwner = surface.ownerOnly || asked?.person.id === (await surface.owner())?.id;
  const left: string[] = [];
  for (const { before, after } of await revisions.of<{ path: Path; value?: unknown }>(turn, SETTING)) {
    const path = after?.path ?? [];
    try {
      if (!isOwner) throw new Error("Only the owner may change it.");
      await makeChange(core, { path, before: after?.value, after: before?.value }, { turn: running?.id, conversation });
      if (!core.restart)
        left.push(`The setting ${plain(path.join("."))} is saved, but not yet in force. ${whenInEffect(core)}`);
    } catch (error) {
      if (isPassing(error)) throw error;
      left.push(plain(secrets.redact(`The setting ${path.join(".")}: ${explain(error)}`)));
    }
  }
  return left;
}
