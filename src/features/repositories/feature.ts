import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { isUnattended } from "../../core/tool.ts";
import { type Check, check } from "../../lib/check.ts";
import { repositoryTools } from "./tools.ts";

export async function* checks({ repositories, shell }: Config): AsyncGenerator<Check> {
  if (Object.keys(repositories).length > 0 && (!shell || shell === "virtual")) {
    const detail = `Agents cannot work in them with shell: ${JSON.stringify(shell)}.`;
    yield { name: "repositories", ok: true, warns: true, detail, fix: 'Install bubblewrap, and set shell: "auto".' };
  }
  for (const [name, entry] of Object.entries(repositories)) {
    yield await check(`repository ${name}`, async () => (await import("./check.ts")).checkRepository(entry));
  }
}

/** Checkouts and pushes in ordinary chat. The bot fetches and pushes, so no shell needs a token. */
export default function repositories(core: Core<"chat" | "workspace">): Feature<"tools"> {
  const tools = Object.keys(core.config.repositories).length > 0 ? repositoryTools(core) : [];
  return { name: "repositories", tools: (attempt) => (isUnattended(attempt) ? [] : tools) };
}
