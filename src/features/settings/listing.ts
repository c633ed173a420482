import { isDeepStrictEqual } from "node:util";
import { CONFIG_FILE, SETTINGS_FILE } from "../../config/names.ts";
import type { Config } from "../../config/schema.ts";
import { readStored } from "../../config/stored.ts";
import { describeSource, sourcesOf } from "../../core/settings/sources.ts";
import type { Check } from "../../lib/check.ts";
import { fenced, visible } from "../../lib/text/fence.ts";

const IGNORED_FIX = `Store the secret with /roundtable secret NAME, or take the key out of ${SETTINGS_FILE} or ${CONFIG_FILE}.`;

/** What this process runs on. */
export function listing({ layers, dataDir }: Config): string {
  const { settings, secrets } = readStored(dataDir);
  const isWaiting = !isDeepStrictEqual(settings, layers.settings);
  return [
    isWaiting && `⚠️ ${SETTINGS_FILE} has changes that take effect at the next restart or \`/roundtable reload\`.`,
    fenced(visible(sourcesOf(layers).map(describeSource).join("\n"))),
    `Secrets: ${
      Object.keys(secrets)
        .map((name) => `\`${name}\``)
        .join(", ") || "none"
    }.`,
    "To change a setting, ask an agent. What the config file sets can be changed only there.",
  ]
    .filter(Boolean)
    .join("\n");
}

export function checksOf({ layers }: Config): Check[] {
  const all = sourcesOf(layers);
  const fixed = all.flatMap(({ source, path }) => (source === CONFIG_FILE ? path.join(".") : []));
  const stored = all.filter(({ source }) => source === SETTINGS_FILE);
  const others = stored.length > 0 ? `those below are from ${SETTINGS_FILE}, and all others` : "all others";
  return [
    { name: "settings", ok: true, detail: `${CONFIG_FILE} sets ${fixed.join(", ")}; ${others} have their default` },
    ...stored.map((each) => ({
      name: "setting",
      ok: true,
      detail: describeSource(each),
      ...(each.ignored && { warns: true, fix: IGNORED_FIX }),
    })),
  ];
}
