// An MCP server's entry, in the spellings that servers' READMEs and other programs use.
import { z } from "zod";
import { teamName, webUrl } from "./fields.ts";

export const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

const text = z.string().min(1);
const names = z.array(text).default([]);
const pairs = z.record(z.string(), z.string()).default({});

const transport = z
  .enum(["stdio", "http", "streamable-http", "streamableHttp", "streamable_http"], {
    error: "expected stdio or http.\nFor an SSE server, use its streamable HTTP address, which often ends in /mcp.",
  })
  .optional();

const written = z.strictObject({
  type: transport,
  transport,
  transportType: transport,
  description: z.string().optional(),
  command: text.optional(),
  args: z.array(z.string()).default([]),
  env: pairs,
  cwd: text.optional(),
  url: text.optional(),
  serverUrl: text.optional(),
  httpUrl: text.optional(),
  headers: pairs,
  oauth: z
    .strictObject({
      clientId: text.optional(),
      clientSecret: text.optional(),
      scope: text.optional(),
      callbackPort: z.int().positive().max(65_535).optional(),
    })
    .default({}),
  enabled: z.boolean().default(true),
  disabled: z.boolean().default(false),
  timeout: z.number().positive().max(86_400).default(60),
  agents: z.array(teamName).optional(),
  trusted: z.boolean().default(false),
  allow: names,
  autoApprove: names,
  alwaysAllow: names,
});

type Written = z.output<typeof written>;

/** Other programs' spellings, which are checked or folded into a key of ours. */
type Folded = "type" | "transport" | "transportType" | "serverUrl" | "httpUrl" | "autoApprove" | "alwaysAllow";

export type McpEntry = Omit<Written, Folded | "description" | "disabled"> & {
  /** The config key that it stands under, for errors. */
  section: "mcp" | "mcpServers";
};

const serverName = z
  .string()
  .regex(/^[\w@][\w.@/ -]{0,63}$/, "not a server name.\nUse up to 64 letters, digits, spaces and . - _ @ /.");

export const mcp = z.record(serverName, written.transform(entryIn("mcp"))).default({});
export const mcpServers = z.record(serverName, written.transform(entryIn("mcpServers"))).default({});

function entryIn(section: McpEntry["section"]): (server: Written, context: z.RefinementCtx) => McpEntry {
  return (server, context) => {
    const refuse = (message: string): void => context.addIssue({ code: "custom", message });
    const enabled = server.enabled && !server.disabled;
    const { command, cwd, oauth, timeout, agents, trusted } = server;
    const urls = [server.url, server.serverUrl, server.httpUrl].filter(Boolean);
    const type = server.type ?? server.transport ?? server.transportType;
    if (urls.length + (command ? 1 : 0) !== 1) refuse("a server has a command or a url.\nGive exactly one of them.");
    else if (type && (type === "stdio") !== Boolean(command)) {
      refuse("a stdio server has a command, and an http server a url.\nCorrect type, or leave it out.");
    }

    const unset = new Set<string>();
    const env = expanded(server.env, process.env, unset);
    const variables = { ...process.env, ...env };
    // Under mcp, an argument may hold a script with variables of its own.
    const args = expanded(server.args, variables, section === "mcp" ? new Set() : unset);
    const rest = expanded({ command, cwd, url: urls[0], headers: server.headers, oauth }, variables, unset);
    // A server that is switched off need not have its keys yet.
    for (const name of enabled ? unset : []) {
      refuse(`the variable ${name} is not set.\nAdd ${name}=... to .env, or write \${${name}:-} if it may be empty.`);
    }
    const [badUrl] = (rest.url && unset.size === 0 && webUrl.safeParse(rest.url).error?.issues) || [];
    if (badUrl) context.addIssue({ code: "custom", message: badUrl.message, path: ["url"] });

    const allow = [...server.allow, ...server.autoApprove, ...server.alwaysAllow];
    return { ...rest, args, env, enabled, timeout, agents, trusted, allow, section };
  };
}

/** Fills in `${NAME}` and `${NAME:-default}` in each text of a value. The names that have no value join `unset`. */
function expanded<Value>(value: Value, variables: NodeJS.ProcessEnv, unset: Set<string>): Value {
  const fill = (whole: string, name: string, fallback: string | undefined): string => {
    const found = (Object.hasOwn(variables, name) && variables[name]) || fallback;
    if (found === undefined) unset.add(name);
    return found ?? whole;
  };
  return JSON.parse(JSON.stringify(value), (_, part) =>
    typeof part === "string" ? part.replace(VARIABLE, fill) : part,
  );
}
