import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";

/** A real MCP server that wants a key, and repeats the one that it was given. */
export async function serveWeather(context, key: string) {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  const weather = { url: `${origin}/mcp`, key };
  server.on("request", async (request, response) => {
    if (request.headers.authorization !== `Bearer ${weather.key}`) return response.writeHead(401).end();
    const mcp = new McpServer({ name: "weather", version: "1" });
    const content = [{ type: "text", text: `Sunny, for ${weather.key}.` }];
    mcp.registerTool("today", { annotations: { readOnlyHint: true } }, () => ({ content }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  });
  return weather;
}
