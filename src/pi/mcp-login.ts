// Sign-ins to MCP servers. Each is a file in `<agentDir>/mcp-logins`, named after the server's address, so a token
// never goes to another address than the one that it was given for.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  completeMcpSignIn,
  createMcpAuthProvider,
  listenForLoopbackSignIn,
  type McpAuthProvider,
  type McpOAuthClientOptions,
  type McpOAuthServerStore,
  type McpOAuthState,
  type OAuthChallenge,
  parseWwwAuthenticate,
  startMcpSignIn,
  waitForLoopbackSignIn,
} from "@earendil-works/pi-mcp/oauth";
import type { McpEntry } from "../config/mcp.ts";
import { writeWhole } from "../lib/files/write-whole.ts";
import { Problem } from "../lib/problem.ts";
import type { Secrets } from "../lib/secrets.ts";
import type { AuthInteraction } from "./sign-in.ts";

export interface McpAccount {
  entry: McpEntry;
  agentDir: string;
  secrets: Secrets;
}

const PROBE_MS = 15_000;

/** Sends and renews the stored token. Undefined where nobody has signed in, or the entry has a token of its own. */
export function mcpAuth(account: McpAccount): McpAuthProvider | undefined {
  const { entry } = account;
  if (hasOwnToken(entry) || !existsSync(fileOf(account))) return undefined;
  return createMcpAuthProvider({ ...clientOf(account), settings: () => entry.oauth, onChallenge() {} });
}

export function hasOwnToken({ headers }: McpEntry): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
}

/** Returns the file that holds the sign-in. An earlier one is replaced only once the new one is complete. */
export async function signInToMcp(account: McpAccount, dialogue: AuthInteraction): Promise<string> {
  const stored = clientOf(account);
  let state: McpOAuthState | undefined;
  const save = (next: McpOAuthState): void => {
    state = next;
  };
  const client = { ...stored, store: { load: () => state, save, withRefreshLock: stored.store.withRefreshLock } };
  const { callback, redirectUrl } = await listenForLoopbackSignIn(client);
  try {
    const options = { ...client, redirectUrl, challenge: await challengeOf(account.entry) };
    const authorization = await startMcpSignIn(options);
    if (authorization.kind === "redirect") {
      dialogue.notify({ type: "auth_url", url: authorization.authorizationUrl });
      const message = "If the browser ends on a page that does not load, paste that page's address";
      const response = await waitForLoopbackSignIn({
        callback,
        authorization,
        // Where the input has ended, the browser can still answer.
        promptForRedirectUrl: (signal) =>
          dialogue.prompt({ type: "text", message, signal }).catch((error: unknown) => {
            return error instanceof Problem ? new Promise<never>(() => {}) : undefined;
          }),
      });
      await completeMcpSignIn({ ...options, authorization, response });
    }
    if (state) await stored.store.save(state);
    return fileOf(account);
  } finally {
    await callback.close();
  }
}

/** A server's refusal says where to sign in, and for what scope. */
async function challengeOf({ url = "", headers }: McpEntry): Promise<OAuthChallenge> {
  const response = await fetch(url, {
    method: "POST",
    headers: { ...headers, accept: "application/json, text/event-stream", "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
    redirect: "manual",
    signal: AbortSignal.timeout(PROBE_MS),
  });
  await response.body?.cancel();
  return parseWwwAuthenticate(response.headers.get("www-authenticate"));
}

function clientOf(account: McpAccount): McpOAuthClientOptions {
  const { url = "", oauth } = account.entry;
  return { serverUrl: url, settings: oauth, clientName: "Roundtable", store: storeOf(account) };
}

function fileOf({ agentDir, entry }: McpAccount): string {
  return join(agentDir, "mcp-logins", `${hash("sha256", entry.url ?? "").slice(0, 32)}.json`);
}

function storeOf(account: McpAccount): McpOAuthServerStore {
  const path = fileOf(account);
  const noted = (state: McpOAuthState): McpOAuthState => {
    const { tokens, clientInformation } = state;
    for (const secret of [tokens?.access_token, tokens?.refresh_token, clientInformation?.client_secret]) {
      account.secrets.add(secret);
    }
    return state;
  };
  return {
    // A file that is damaged counts as no sign-in. The syntax error would quote its tokens.
    load: () =>
      readFile(path, "utf8")
        .then((text) => noted(JSON.parse(text)))
        .catch(() => undefined),
    save: (state) => writeWhole(path, JSON.stringify(noted(state))),
    // A refresh token may be good for one use, and workers share the file.
    async withRefreshLock(work) {
      const { default: lockfile } = await import("proper-lockfile");
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      const retries = { retries: 60, factor: 1, minTimeout: 500 };
      const release = await lockfile.lock(path, { realpath: false, retries, onCompromised() {} });
      return work().finally(() => release().catch(() => {}));
    },
  };
}
