import { spawn } from "node:child_process";
import { globSync, readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { freePort } from "../../support/ports.ts";
import { createStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

const EXAMPLE = fileURLToPath(import.meta.resolve("@modelcontextprotocol/sdk/examples/server/simpleStreamableHttp.js"));

test("login --mcp signs in to the SDK's example server, by the browser or by a pasted address", async (context) => {
  const env = { MCP_PORT: String(await freePort()), MCP_AUTH_PORT: String(await freePort()) };
  const server = spawn(process.execPath, [EXAMPLE, "--oauth", "--oauth-strict"], { env, stdio: "ignore" });
  context.onTestFinished(() => void server.kill("SIGKILL"));
  const url = `http://localhost:${env.MCP_PORT}/mcp`;
  const stage = await createStage(context, { config: { mcpServers: { demo: { url, autoApprove: ["greet"] } } } });
  await stage.until("the server", () => fetch(url).catch(() => undefined));
  expect((await stage.run(["doctor"])).stdout).toContain("roundtable login --mcp demo");
  expect((await stage.run(["login", "--mcp", "dem"])).output).toContain("Name one with a url: demo");

  const tokens: string[] = [];
  for (const way of ["browser", "pasted"]) {
    const login = stage.spawn(["login", "--mcp", "demo"]);
    if (way === "browser") login.child.stdin.end();
    const link = await stage.until("the link", () => /http:\S+authorize\S+(?=\s)/.exec(login.output)?.[0]);
    const landing = (await fetch(link, { redirect: "manual" })).headers.get("location");
    if (way === "browser") await fetch(landing);
    else login.child.stdin.write(`${landing}\n`);
    expect(await login.ended).toMatchObject({ code: 0 });
    const [file] = globSync(stage.project.path("data/pi/mcp-logins/*"));
    expect(statSync(file).mode & 0o777).toBe(0o600);
    tokens.push(JSON.parse(readFileSync(file, "utf8")).tokens.access_token);
  }
  expect(tokens[1]).not.toBe(tokens[0]);

  await stage.start();
  expect(await toolUser(stage).use("mcp__demo__greet", { name: tokens[1] })).toBe(
    '<rt:output untrusted="true">\nHello, [secret]!\n</rt:output>',
  );
});
