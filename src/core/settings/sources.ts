// Where each value comes from. Values are shown as they are written, so a secret is only ever its `${NAME}`.
import { settingAround } from "../../config/changeable.ts";
import { machineTimeZone } from "../../config/fields.ts";
import { fixedIn, type Layers, whyIgnored } from "../../config/layers.ts";
import { CONFIG_FILE, SETTINGS_FILE } from "../../config/names.ts";
import { configSchema } from "../../config/schema.ts";
import { isTree, leavesOf, type Path, type Tree } from "../../config/tree.ts";

export interface Sourced {
  path: Path;
  source: typeof CONFIG_FILE | typeof SETTINGS_FILE | "default";
  /** As JSON. Left out for what the config file sets, if chat cannot change it or it may hold a credential. */
  value?: string;
  /** Why a value of settings.json is not in force. */
  ignored?: string;
}

const MAY_HOLD_CREDENTIAL = /^(\w*url|apiKey|token|secret|value|command|args|env|headers|oauth|setup|check)$/i;

export function defaults(): Tree {
  return { ...configSchema.parse({ model: "any/model" }), model: undefined, timeZone: machineTimeZone() };
}

/** All that either file sets, and the defaults of what chat can change. */
export function sourcesOf(layers: Layers): Sourced[] {
  const fixed = fixedIn(layers.written).map(([path, value]): Sourced => {
    const isShown = settingAround(path) && !path.some((step) => MAY_HOLD_CREDENTIAL.test(step));
    return { path, source: CONFIG_FILE, value: isShown ? JSON.stringify(value) : undefined };
  });
  const stored = leavesOf(layers.settings).map(
    ([path, value]): Sourced => ({
      path,
      source: SETTINGS_FILE,
      value: JSON.stringify(value),
      ignored: whyIgnored(layers, path),
    }),
  );
  const set = new Set([...fixed, ...stored].flatMap(({ path, ignored }) => (ignored ? [] : path.join("."))));
  const rest = leavesOf(defaults()).filter(
    ([path, value]) => settingAround(path) && !isTree(value) && !set.has(path.join(".")),
  );
  return [
    ...stored,
    ...fixed,
    ...rest.map(([path, value]): Sourced => ({ path, source: "default", value: JSON.stringify(value) })),
  ];
}

export function describeSource({ path, source, value, ignored }: Sourced): string {
  return `${path.join(".")}${value ? ` = ${value}` : ""} (${source}${ignored ? `; not in force, because ${ignored}` : ""})`;
}
