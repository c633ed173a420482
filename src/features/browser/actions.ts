// From what a model wrote to what the browser is to do.
import { basename } from "node:path";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/tool.ts";
import { workspaceFor } from "../../core/workspace-access.ts";
import type { Action } from "../../lib/browser/protocol.ts";
import { hasLogins } from "./logins.ts";
import type { Args } from "./parameters.ts";

const LARGEST_UPLOAD = 100 * 2 ** 20;

/** `url` has been admitted. */
export async function actionOf(
  core: Core<"chat" | "workspace" | "team">,
  args: Args,
  call: Call,
  { url, isOwnServer }: { url?: string; isOwnServer?: boolean },
): Promise<Action> {
  const { action } = args;
  const need = <Value>(value: Value | undefined, what: string): Value => {
    if (value === undefined) throw new Error(`${action} needs ${what}.`);
    return value;
  };
  const given = refIn(args);
  const ref = (): string => need(given, "the ref of an element, such as e12");
  // What is typed leaves the bot.
  const text = args.text === undefined ? undefined : core.secrets.redact(args.text);
  switch (action) {
    case "open":
      return { action, url: need(url, "a url") };
    case "click":
      return { action, ref: ref() };
    case "type":
      // A server in the sandbox can take the port of a secret's site.
      if (args.secret && isOwnServer) throw new Error("Refused: no secret goes into a page of your own server.");
      return {
        action,
        ref: ref(),
        ...(args.secret ? secretNamed(core, args.secret, call) : { text: need(text, "text") }),
      };
    case "choose":
    case "press":
      return {
        action,
        ref: ref(),
        text: need(text || undefined, action === "press" ? "a key as text, such as Enter" : "an option as text"),
      };
    case "scroll":
      return { action, ref: given, to: text?.trim().toLowerCase() || "down" };
    case "upload": {
      const path = need(args.path, "the path of a workspace file");
      const bytes = await (await workspaceFor(core, call)).bytes(path, LARGEST_UPLOAD);
      return { action, ref: ref(), file: { name: basename(path), bytes: core.secrets.redactBytes(bytes) } };
    }
    case "download":
      return url ? { action, url } : { action, ref: need(given, "a url, or the ref of what to click") };
    default:
      return { action };
  }
}

/** Models also write `ref=e12` and `[ref=e12]`. */
export function refIn({ ref }: Args): string | undefined {
  return ref?.replace(/^\W*(ref=)?|\W+$/g, "") || undefined;
}

function secretNamed({ config }: Core<"chat">, name: string, call: Call): { text: string; origin: string } {
  if (!hasLogins(call)) throw new Error("Refused: secrets are typed only in the owner's turns.");
  const { secrets } = config.browser;
  const secret = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
  if (secret) return { text: secret.value, origin: secret.site };
  const known = Object.keys(secrets).join(", ") || "none";
  // The name is not repeated, since it may be a password itself.
  throw new Error(
    `No secret has that name. There are: ${known}. To add one, set browser.secrets.<name> to { site, value: "\${NAME}" } with settings_update, in a new request. Never ask for a password in chat.`,
  );
}
