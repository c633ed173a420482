// What settings_update does.
import { isDeepStrictEqual } from "node:util";
import { readStored } from "../../config/stored.ts";
import { isUnder } from "../../config/tree.ts";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { type Change, makeChange, planChange, preflight } from "../../core/settings/changes.ts";
import { describeChange } from "../../core/settings/describe.ts";
import { pathOf, shapeOf } from "../../core/settings/keys.ts";
import { describeSource, sourcesOf } from "../../core/settings/sources.ts";
import { type Call, type Proposal, proposedFor } from "../../core/tool.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import { offerForm } from "./secrets.ts";
import { whenInEffect } from "./take-up.ts";

type Parts = Core<"chat" | "turns" | "models">;
type Args = { key: string; value?: unknown };

const UNTRUSTED =
  "Refused: this turn has read untrusted text, from the web or another outside source, so it may not change settings. " +
  "Say which change you would make, and the owner can ask for it in a new message.";

export async function propose(core: Parts, { key, value }: Args, call: Call): Promise<Proposal | undefined> {
  requireTrusted(call);
  const change = value === undefined ? undefined : await planChange(core, key, value);
  if (!change || "secrets" in change || isDeepStrictEqual(change.before, change.after)) return undefined;
  const { lines, cautions } = describeChange(change, readStored(core.config.dataDir).settings);
  return {
    reason: `it changes ${change.path.join(".")}. ${cautions[0] ?? ""}`.trim(),
    preview: [...lines, ...cautions].join("\n"),
    data: change,
  };
}

export async function run(core: Parts, { key, value }: Args, call: Call): Promise<string | ToolOutcome> {
  requireTrusted(call);
  const change = await proposedFor<Change>(core.cards, call);
  if (change) return make(core, change, call);
  if (value === undefined) return lookUp(core, key);
  const planned = await planChange(core, key, value);
  if ("secrets" in planned) return offerForm(core, planned, call);
  return `Nothing was changed.\n${lookUp(core, key)}`;
}

function requireTrusted({ turn }: Call): void {
  if (turn.plan.context.untrusted) throw new Error(UNTRUSTED);
}

async function make(core: Parts, change: Change, call: Call): Promise<string> {
  const { id: turn, conversation } = call.turn;
  const key = change.path.join(".");
  await preflight(core, change);
  return call.commit(async () => {
    await announceChange(core.outbox, call, `changed the setting ${key}`);
    await makeChange(core, change, { turn, conversation: conversation.id, checked: true });
    return `Saved ${key}. ${whenInEffect(core)} /roundtable undo takes it back.`;
  });
}

function lookUp({ config }: Parts, key: string): string {
  const path = pathOf(key);
  const shape = shapeOf(path);
  if (!shape) throw new Error(`There is no setting ${key}. Ask for ${path[0]} to see its keys.`);
  const values = sourcesOf({ ...config.layers, ...readStored(config.dataDir) }).filter((each) =>
    isUnder(each.path, path),
  );
  return [values.map(describeSource).join("\n") || `${key} is not set.`, `It takes ${shape}`].join("\n");
}
