import { Secrets } from "../runtime/secrets.ts";
import type { Config } from "./schema.ts";

/** The credentials in the config and the environment. Model logins and webhook tokens join as they are read. */
export function secretsOf(config: Config): Secrets {
  const secrets = new Secrets();
  const { discord, database, web, mcp, sandbox } = config;
  secrets.collect([process.env, discord, database, web, mcp, sandbox]);
  for (const server of Object.values(config.mcp)) {
    // A credential may also follow its flag, as in `--api-key VALUE` or `--token=VALUE`.
    const words = server.args.flatMap((arg) => (arg.startsWith("--") ? arg.split(/=(.*)/s, 2) : [arg]));
    secrets.collect(words.map((word, index) => (word.startsWith("--") ? { [word]: words[index + 1] } : {})));
  }
  return secrets;
}
