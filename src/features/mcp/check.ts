import type { McpEntry } from "../../config/mcp.ts";
import type { Config } from "../../config/schema.ts";
import { Secrets } from "../../lib/secrets.ts";
import { count } from "../../lib/text/words.ts";

/** Starts the server, says what it offers and ends it. Throws a Problem if it does not start. */
export async function checkMcpServer(name: string, entry: McpEntry, { projectDir, agentDir }: Config): Promise<string> {
  if (!entry.enabled) return "switched off";
  const secrets = new Secrets();
  secrets.collect([process.env, entry]);
  const { McpConnection } = await import("../../pi/mcp.ts");
  const connection = new McpConnection({ name, entry, projectDir, agentDir, secrets });
  const { tools, leftOut } = await connection.open();
  await connection.close();
  const note = leftOut.length > 0 ? `; left out, because providers refuse their parameters: ${leftOut.join(", ")}` : "";
  return count(tools.length, "tool") + note;
}
