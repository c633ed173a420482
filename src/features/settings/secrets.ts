// The form for a secret, and the post with which an agent offers it.
import { readSecrets } from "../../config/stored.ts";
import type { Card, Settlement } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import { askForRestart, type Needs } from "../../core/settings/changes.ts";
import { SETTINGS_LOCK } from "../../core/settings/pending.ts";
import { requireSecretName, SECRET } from "../../core/settings/secret-names.ts";
import { storeSecret } from "../../core/settings/secrets.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import type { Call } from "../../core/tool.ts";
import type { Speaker } from "../../lib/access.ts";
import { code } from "../../lib/text/fence.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import { whenInEffect } from "./take-up.ts";

type Parts = Core<"chat" | "turns">;

/** No secret can have this name. */
const CANCEL = "-";
const MOST_AT_ONCE = 4;

const reference = (name: string): string => `\${${name}}`;

export function offerForm({ cards }: Parts, { secrets, inPlaceOf }: Needs, call: Call): Promise<ToolOutcome> {
  const names = secrets.slice(0, MOST_AT_ONCE);
  const where = inPlaceOf.map((path) => path.join(".")).join(", ");
  const text = [
    `**A secret is needed:** ${names.map((name) => code(name)).join(", ")}. Enter it in the form, which no model or chat sees.`,
    where &&
      `⚠️ The agent wrote what looks like a credential in ${code(where)}. It was not saved. If it is real, replace it at its service.`,
  ];
  const why = where
    ? `${where} holds what looks like a credential. Do not repeat it: write ${names.map(reference).join(", ")} in its place`
    : `no secret is stored as ${names.join(", ")}, and settings made by chat cannot read .env`;
  return call.commit(async () => {
    const choices = [
      ...names.map((name) => ({ label: `Enter secret ${name}`, value: name })),
      { label: "Cancel", value: CANCEL },
    ];
    await cards.open(call.turn, { kind: SECRET, text: text.join("\n").trim(), choices, data: names });
    return {
      text: `Nothing was changed: ${why}. The owner has been offered a form, and you will be told when it is filled in.`,
      ends: true,
    };
  });
}

/** Where there is a form, a press opens that, and this follows once it is filled in. */
export function answer({ config }: Parts, { data }: Card, value: string, by: Speaker): Settlement | string {
  if (by.tier !== "owner") return "No: only the owner may give a secret.";
  if (value === CANCEL)
    return { outcome: "❌ Cancelled.", note: "The owner did not give the secret, so the setting was not changed." };
  const names = data as string[];
  const stored = readSecrets(config.dataDir);
  const missing = names.find((name) => !Object.hasOwn(stored, name));
  if (missing) return `${withoutForm(missing)} Then press this button again.`;
  const told = `The owner has stored ${names.join(", ")}. Call settings_update again, with ${names.map(reference).join(", ")} where the value belongs.`;
  return { outcome: "✅ Stored.", told };
}

export function withoutForm(name: string): string {
  requireSecretName(name);
  return `There is no form here, and a secret must not be typed in a chat. Run \`roundtable secret ${name}\` in a terminal, in the bot's folder.`;
}

export async function submit(
  core: Parts,
  name: string,
  text: string,
  { person, conversation }: Invocation,
): Promise<string> {
  const { config, store, secrets, cards } = core;
  const isUsed = await store.exclusively(SETTINGS_LOCK, async () => {
    const changes = await storeSecret(config, secrets, name, text);
    if (changes) await askForRestart(core, { conversation: conversation?.id });
    return changes;
  });
  for (const { id, kind, data } of await cards.openIn())
    if (kind === SECRET && (data as string[]).includes(name)) await cards.answer(id, name, person, "pressed");
  return `Stored \`${name}\`. ${isUsed ? whenInEffect(core) : `Settings can refer to it as \`${reference(name)}\`.`}`;
}
