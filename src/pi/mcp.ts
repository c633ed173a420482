import { resolve } from "node:path";
import {
  createMcpToolName,
  isMcpInputSchemaDeclarable,
  JSON_RPC_ERROR_CODES,
  McpClient,
  McpError,
  McpHttpError,
  McpTimeoutError,
  normalizeMcpInputSchema,
  StdioTransport,
  StreamableHttpTransport,
} from "@earendil-works/pi-mcp";
import { type McpAuthProvider, McpOAuthAuthorizationRequiredError } from "@earendil-works/pi-mcp/oauth";
import manifest from "../../package.json" with { type: "json" };
import type { McpEntry } from "../config/mcp.ts";
import { atMost } from "../lib/async.ts";
import { checkSize } from "../lib/contents/limits.ts";
import { patientFetch } from "../lib/patient-fetch.ts";
import { explain, Problem } from "../lib/problem.ts";
import { minimalEnv } from "../lib/programs.ts";
import { PROXY_VARIABLE, proxyLogins, proxyVariables, readProxies } from "../lib/proxy/settings.ts";
import { cutMiddle, oneLine } from "../lib/text/words.ts";
import { checkable } from "./declarable.ts";
import { hasOwnToken, type McpAccount, mcpAuth } from "./mcp-login.ts";
import { type McpResult, resultOf } from "./mcp-result.ts";

const PING_MS = 3000;
const SUBSCRIBE_MS = 1000;

const SAYS_WHICH_ARGUMENTS = ["properties", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf"];

export interface McpTool {
  /** What models call it. */
  name: string;
  /** What its server calls it. */
  original: string;
  description: string;
  schema: object;
  readOnly: boolean;
}

export interface McpListing {
  /** By name. */
  tools: McpTool[];
  /** Those whose schema would make a provider refuse the whole request. */
  leftOut: string[];
}

export interface McpSetup extends McpAccount {
  name: string;
  projectDir: string;
  /** Whether a tool of another server could have this name. */
  contested?(toolName: string): boolean;
}

/** One process of a stdio server, or one session with an HTTP server. It opens once. */
export class McpConnection {
  readonly #setup: McpSetup;
  readonly #client: McpClient;
  readonly #transport: StdioTransport | StreamableHttpTransport;
  readonly #auth: McpAuthProvider | undefined;
  #hasNews = false;
  /** How the server's changes reach us. Once a stream has ended, any may have been missed. */
  #hearing: "not needed" | "unsubscribed" | "subscribed" | "stream" | "stream lost" = "not needed";
  #callsRunning = 0;
  #timedOut = false;

  constructor(setup: McpSetup) {
    const { command, args, env, cwd = ".", url = "", headers, timeout } = setup.entry;
    this.#setup = setup;
    this.#client = new McpClient({ name: "roundtable", version: manifest.version, requestTimeoutMs: timeout * 1000 });
    this.#client.onNotification("notifications/tools/list_changed", () => {
      this.#hasNews = true;
    });
    // Pi opens an older server's stream again by itself, and reports an error when it gives up.
    this.#client.onError(() => {
      if (this.#hearing === "stream") this.#hearing = "stream lost";
    });
    this.#auth = command ? undefined : mcpAuth(setup);
    this.#transport = command
      ? new StdioTransport({
          command,
          args,
          cwd: resolve(setup.projectDir, cwd),
          // Launchers such as npx find their interpreter and their program through PATH.
          env: { PATH: minimalEnv().PATH, ...inheritedProxy(env), ...env },
          inheritEnv: false,
        })
      : new StreamableHttpTransport({ url, headers, authProvider: this.#auth, fetch: patientFetch(timeout * 1000) });
  }

  /** The server has said that its tools have changed since they were last listed, or could not have said so. */
  get hasNews(): boolean {
    const mayHaveMissed = this.#hearing === "unsubscribed" || this.#hearing === "stream lost";
    return this.#hasNews || (mayHaveMissed && this.#client.connectionState === "connected");
  }

  async open(): Promise<McpListing> {
    try {
      const { capabilities, protocolVersion } = await this.#client.connect(this.#transport);
      if (capabilities.tools?.listChanged) {
        // From that revision on, a server tells of changes only when it is asked to.
        if (protocolVersion >= "2026-07-28") this.#hearing = "unsubscribed";
        else if (this.#transport instanceof StreamableHttpTransport) this.#hearing = "stream";
      }
      return capabilities.tools ? await this.list() : { tools: [], leftOut: [] };
    } catch (error) {
      await this.close();
      throw this.#problem("did not start", error, this.#fixFor(error));
    }
  }

  async list(): Promise<McpListing> {
    if (this.#hearing === "unsubscribed") await atMost(SUBSCRIBE_MS, this.#subscribe());
    this.#hasNews = false;
    const listed = await this.#client.listTools().catch((error: unknown) => {
      this.#hasNews = true;
      throw error;
    });
    const { name: server, secrets, contested } = this.#setup;
    const byName = new Map(listed.map((tool) => [tool.name, tool]));
    const namesakes = Map.groupBy(byName.keys(), (original) => createMcpToolName(server, original));
    const taken = (name: string): boolean => namesakes.get(name)?.length !== 1 || contested?.(name) === true;
    const tools: McpTool[] = [];
    const leftOut: string[] = [];
    for (const { name: original, description, inputSchema, annotations } of byName.values()) {
      // Pi fills in empty `properties`, which would read as "no arguments".
      const takesAny = !SAYS_WHICH_ARGUMENTS.some((keyword) => keyword in Object(inputSchema));
      const schema = normalizeMcpInputSchema(takesAny ? { ...inputSchema, additionalProperties: true } : inputSchema);
      if (schema.type !== "object" || !isMcpInputSchemaDeclarable(schema)) {
        leftOut.push(original);
        continue;
      }
      tools.push({
        name: createMcpToolName(server, original, taken),
        original,
        description: secrets.redact(description || original),
        schema: JSON.parse(JSON.stringify(checkable(schema)), (_, part) =>
          typeof part === "string" ? secrets.redact(part) : part,
        ),
        readOnly: annotations?.readOnlyHint === true,
      });
    }
    return { tools: tools.sort((a, b) => (a.name < b.name ? -1 : 1)), leftOut };
  }

  /** Asked before a call, because a call that goes to a forgotten session or a stuck process cannot be sent again. */
  async alive(): Promise<boolean> {
    if (this.#client.connectionState !== "connected") return false;
    const inDoubt = this.#timedOut || this.#transport instanceof StreamableHttpTransport;
    // A server that is busy with a call may be slow to answer, and giving up on it would cut that call off.
    if (!inDoubt || this.#callsRunning > 0) return true;
    this.#timedOut = false;
    return this.#client.ping({ timeoutMs: PING_MS }).then(() => true, isRefusal);
  }

  async call(tool: string, args: Record<string, unknown>, signal: AbortSignal): Promise<McpResult> {
    this.#callsRunning++;
    try {
      const result = await this.#client.callTool(tool, args, { signal });
      return await resultOf(result, async ({ uri, size = 0 }) => {
        checkSize(size);
        return this.#client.readResource(uri, { signal });
      });
    } catch (error) {
      signal.throwIfAborted();
      if (isRefusal(error)) return { text: explain(error), failed: true };
      this.#timedOut ||= error instanceof McpTimeoutError;
      if (isUnauthorized(error)) throw this.#problem("refused the call", error, this.#fixFor(error));
      throw this.#problem("gave no result", error, "The call may have taken effect: check before you repeat it.");
    } finally {
      this.#callsRunning--;
    }
  }

  close(): Promise<void> {
    return this.#client.close().finally(() => this.#auth?.settled());
  }

  /** Resolves once the server has acknowledged or refused it. */
  async #subscribe(): Promise<void> {
    this.#hearing = "subscribed";
    const ended = (): void => {
      this.#hearing = "unsubscribed";
    };
    await this.#client.listen({ toolsListChanged: true }).then(({ closed }) => void closed.then(ended, ended), ended);
  }

  #problem(what: string, error: unknown, fix: string): Problem {
    const { name, secrets } = this.#setup;
    const brief = (text: string): string => cutMiddle(oneLine(secrets.redact(text)), 600);
    // fetch says only "fetch failed", and keeps the reason in the cause.
    const reason = explain((error as Error).cause ?? "") || explain(error);
    const stderr = this.#transport instanceof StdioTransport ? brief(this.#transport.stderr) : "";
    const cause = `The MCP server ${name} ${what}: ${brief(reason)}${stderr && ` (it wrote: ${stderr})`}.`;
    return new Problem(cause, fix);
  }

  #fixFor(error: unknown): string {
    const { name, entry } = this.#setup;
    const key = `${entry.section}.${name}`;
    if (error instanceof McpTimeoutError) return `Check that it speaks MCP, or raise ${key}.timeout.`;
    if (isUnauthorized(error)) {
      if (hasOwnToken(entry)) return `Put a valid token in ${key}.headers.`;
      return `Sign in with roundtable login --mcp ${name.includes(" ") ? `"${name}"` : name}, or put a token in ${key}.headers.`;
    }
    if (this.#transport instanceof StreamableHttpTransport) return `Check ${key}.url, and that the server is running.`;
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return `Check that ${key}.command and ${key}.cwd exist.`;
    return `Check ${key}.command and ${key}.args, and name each variable that it needs in ${key}.env.`;
  }
}

/** A server is given no secret that its entry does not name, so a proxy with a login is not passed on. */
function inheritedProxy(own: McpEntry["env"]): Record<string, string> {
  const proxies = readProxies(process.env);
  const hasOwn = Object.keys(own).some((name) => PROXY_VARIABLE.test(name));
  if (!proxies || hasOwn || proxyLogins(proxies).length > 0) return {};
  return { ...proxyVariables(proxies), NODE_USE_ENV_PROXY: "1" };
}

function isUnauthorized(error: unknown): boolean {
  const isRefused = error instanceof McpHttpError && [401, 403].includes(error.status);
  return isRefused || error instanceof McpOAuthAuthorizationRequiredError;
}

/** The server itself said no. Pi reports a broken response stream as an internal error, so that code proves nothing. */
function isRefusal(error: unknown): boolean {
  return error instanceof McpError && error.code !== JSON_RPC_ERROR_CODES.internalError;
}
