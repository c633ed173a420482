import type { McpEntry } from "../../config/mcp.ts";
import type { Config } from "../../config/schema.ts";
import { secretsOf } from "../../config/secrets.ts";
import { count } from "../../lib/text/words.ts";

/** Starts the server, says what it offers and ends it. Throws a Problem if it does not start. */
export async function checkMcpServer(name: string, entry: McpEntry, config: Config): Promise<string> {
  if (!entry.enabled) return "switched off";
  const { projectDir, agentDir } = config;
  const { McpConnection } = await import("../../pi/mcp.ts");
  const connection = new McpConnection({ name, entry, projectDir, agentDir, secrets: secretsOf(config) });
  const { tools, leftOut } = await connection.open();
  await connection.close();
  const note = leftOut.length > 0 ? `; left out, because providers refuse their parameters: ${leftOut.join(", ")}` : "";
  return count(tools.length, "tool") + note;
}
