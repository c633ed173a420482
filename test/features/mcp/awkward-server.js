// A stdio MCP server for what the reference server never does. It appends what happens to events.log in its folder.
// Its arguments are a mode and the names of further tools.
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";

const [mode, ...extra] = process.argv.slice(2);
const note = (event) => appendFileSync("events.log", `${event}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const tools = ["pid", "die", "freeze", "wait", ...extra].map((name) => ({
  name,
  description: `Uses ${process.env.API_KEY}`,
  inputSchema: name === "odd" ? { properties: { $where: {} } } : { description: `Uses ${process.env.API_KEY}` },
}));
let frozen = mode === "hang";

const calls = {
  die: () => process.exit(1),
  freeze() {
    frozen = true;
  },
  wait() {},
  grow() {
    tools.splice(0, 1, { name: "sprout", inputSchema: {} });
    send({ method: "notifications/tools/list_changed" });
    return { content: [] };
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "awkward", version: "1" },
  }),
  ping: () => ({}),
  "tools/list"({ cursor = "0" }) {
    const end = Number(cursor) + 2;
    return { tools: tools.slice(end - 2, end), nextCursor: end < tools.length ? String(end) : undefined };
  },
  "tools/call"({ name }) {
    note(`call ${name}`);
    return name in calls ? calls[name]() : { content: [{ type: "text", text: `${name} ${process.pid}` }] };
  },
  "notifications/cancelled": () => note("cancelled"),
};

note(`start ${process.pid}`);
if (existsSync("broken")) {
  console.error(`The key ${process.env.API_KEY} has expired`);
  process.exit(1);
}
// It outlives its input, so it ends only if it is made to.
setTimeout(() => process.exit(), 60_000);
while (mode === "slow" && !existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 20));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  const result = frozen ? undefined : methods[method]?.(params);
  if (result) send({ id, result });
}
