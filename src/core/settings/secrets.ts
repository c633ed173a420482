import { isDeepStrictEqual } from "node:util";
import { VARIABLE } from "../../config/mcp.ts";
import { parseConfig } from "../../config/parse.ts";
import type { Config } from "../../config/schema.ts";
import { readStored, type Stored, writeStored } from "../../config/stored.ts";
import { failures } from "../../lib/check.ts";
import { Problem } from "../../lib/problem.ts";
import { Secrets, SHORTEST_SECRET } from "../../lib/secrets.ts";
import { inWords } from "./faults.ts";
import { requireSecretName } from "./secret-names.ts";

/** The config that a start would have with these settings or secrets. Its error has every cause and fix. */
export function configWith({ layers, projectDir }: Config, proposed: Partial<Stored>): Config {
  try {
    return parseConfig(layers.written, projectDir, proposed);
  } catch (cause) {
    throw new Error(failures("config", cause).map(inWords).join("\n"), { cause });
  }
}

/** Whether the two would run alike, whatever they were made from. */
export function isSameConfig(one: Config, other: Config): boolean {
  return isDeepStrictEqual({ ...one, layers: undefined }, { ...other, layers: undefined });
}

/** Stores a secret, unless the bot could not mask it or start with it. Gives whether a setting uses it. */
export async function storeSecret(config: Config, masks: Secrets, name: string, typed: string): Promise<boolean> {
  requireSecretName(name);
  const value = typed.trim();
  const refuse = (cause: string, fix: string): Problem => new Problem(`${name} was not stored: ${cause}.`, fix);
  const alone = new Secrets();
  alone.add(value);
  if (alone.redact(value) === value)
    throw refuse(`under ${SHORTEST_SECRET} characters, it is too short to be masked`, "Choose a longer one.");
  if (value.search(VARIABLE) >= 0) throw refuse("it holds a reference to another secret", "Give the value itself.");
  if ([config.discord.token, config.database.url].some((own) => own && value.includes(own)))
    throw refuse("it is the bot's own token or database", "Give the service a key of its own.");
  masks.add(value);
  const secrets = { ...readStored(config.dataDir).secrets, [name]: value };
  const before = configWith(config, {});
  let after: Config;
  try {
    after = configWith(config, { secrets });
  } catch (error) {
    throw refuse("a setting that uses it would be wrong", masks.redact((error as Error).message));
  }
  await writeStored(config.dataDir, "secrets", secrets);
  return !isSameConfig(before, after);
}
