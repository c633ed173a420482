import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { lazy } from "../../lib/async.ts";
import { findBrowser, HOW_TO_GET_A_BROWSER } from "../../lib/browser/find.ts";
import type { Check } from "../../lib/check.ts";
import { hasLogins } from "./logins.ts";
import { parameters } from "./parameters.ts";

export async function* checks({ browser: { path } }: Config): AsyncGenerator<Check> {
  const found = findBrowser(path);
  if (found) yield { name: "browser", ok: true, detail: `Agents use ${found}.` };
  else if (path)
    yield {
      name: "browser",
      ok: false,
      detail: `browser.path is ${path}, which is not there.`,
      fix: "Correct it, or leave it out.",
    };
  else
    yield {
      name: "browser",
      ok: true,
      warns: true,
      detail: "None is installed, so pages that need scripts or a login cannot be read.",
      fix: HOW_TO_GET_A_BROWSER,
    };
}

/** The machine's own browser, where it has one. */
export default function browser(core: Core<"chat" | "workspace" | "team">): Feature<"tools" | "process"> {
  const open = core.web.browser;
  if (!open) return { name: "browser" };
  const browsing = lazy(async () => new (await import("./browsing.ts")).Browsing(core, await open()));
  const secrets = Object.entries(core.config.browser.secrets).map(([name, { site }]) => `${name} (${site})`);
  const tool = turnTool({
    name: "browser",
    description: [
      "Use a web page or your own dev server. text is what to type or choose, a key, or where to scroll.",
      ...(secrets.length > 0 ? [`type takes secret in place of text: ${secrets.join(", ")}.`] : []),
    ].join(" "),
    parameters,
    aliases: { file_path: "path", value: "text", key: "text", option: "text", direction: "text" },
    // A page may show what only the owner's logins open.
    private: (_, attempt) => hasLogins(attempt),
    effects: { counted: ["took", "browser step"] },
    lasting: ({ action, ref }) => ref !== undefined && action !== "scroll",
    step: ({ url }) => ["Browsing", url],
    propose: async (args, call) => (await browsing()).propose(args, call),
    run: async (args, call) => (await browsing()).run(args, call),
  });
  return {
    name: "browser",
    tools: [tool],
    erase: async (conversation) => (await browsing.loaded())?.forget(conversation),
  };
}
