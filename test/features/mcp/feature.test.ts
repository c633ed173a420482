import { describe, expect, it, onTestFinished, vi } from "vitest";
import { until } from "../../../src/testing/common/until.ts";
import { freePort } from "../../support/ports.ts";
import { attempt, awkward, isRunning, KEY, REPOSITORY, reference, serveReference, setUp } from "./setup.ts";

describe.each(["stdio", "HTTP"])("the reference server over %s", (transport) => {
  async function connect(settings = {}) {
    if (transport === "stdio") return setUp({ ref: { ...reference, ...settings } });
    const port = await freePort();
    await serveReference(port);
    return setUp({ ref: { url: `http://127.0.0.1:${port}/mcp`, ...settings } });
  }

  it("offers its tools in order, with their schemas, and runs them", async () => {
    const { names, tool, call, feature } = await connect();
    const offered = await names();
    expect(offered).toHaveLength(13);
    expect(offered).toEqual(offered.toSorted());
    const sum = await tool("mcp__ref__get_sum");
    expect(sum).toMatchObject({
      consequential: true,
      readOnly: true,
      schema: { type: "object", required: ["a", "b"] },
    });
    expect(sum.tier).toBe("owner");
    expect(await call(sum.name, { a: 2, b: 40 })).toEqual({ text: expect.stringContaining("42"), failed: false });
    expect(await feature.prompt(attempt())).toBeUndefined();
  });

  it("gives an error result as a failed outcome", async () => {
    const { call } = await connect();
    expect(await call("mcp__ref__get_sum", { a: "two" })).toEqual({
      text: expect.stringMatching(/invalid/i),
      failed: true,
    });
  });

  it("holds the tools that are neither read-only nor allowed", async () => {
    const { tools } = await connect({ allow: ["toggle-*"] });
    const held = (await tools()).filter((tool) => tool.hold({}, attempt())).map(({ name }) => name);
    expect(held).toEqual(["mcp__ref__gzip_file_as_resource", "mcp__ref__simulate_research_query"]);
  });
});

describe("starting a server", () => {
  it("gives it PATH and the entry's variables as written, and nothing else", async () => {
    const env = { A: "$HOME", B: "!echo hello", C: "~/notes" };
    const { call } = setUp({ ref: { ...reference, env } });
    const { __CF_USER_TEXT_ENCODING: _addedByMacOs, ...seen } = JSON.parse((await call("mcp__ref__get_env")).text);
    expect(seen).toEqual({ ...env, PATH: expect.any(String) });
  });

  it("finds npx, which finds the server", async () => {
    const args = ["--offline", "--no", "mcp-server-everything"];
    const { names } = setUp({ ref: { command: "npx", args, cwd: REPOSITORY } });
    expect(await names()).toContain("mcp__ref__echo");
  });

  it("waits for the first turn that could use it, and starts it once", async () => {
    const { feature, pids } = setUp(
      { s: { ...awkward(), agents: ["editor"] }, off: { ...awkward(), enabled: false } },
      { toolTiers: { mcp__s__pid: "admin" } },
    );
    // Asked once, as a turn does: the waiting has to be the feature's own.
    const names = async (who) => (await feature.tools(attempt(who))).map(({ name }) => name);
    expect(await names({ agent: "coordinator" })).toEqual([]);
    expect(await names({ agent: "editor", tier: "member" })).toEqual([]);
    expect(pids()).toEqual([]);
    const [first, second] = await Promise.all([names({ agent: "editor", tier: "admin" }), names({ agent: "editor" })]);
    expect(first).toEqual(["mcp__s__pid"]);
    expect(second).toEqual(["die", "freeze", "pid", "wait"].map((name) => `mcp__s__${name}`));
    expect(pids()).toHaveLength(1);
  });

  it("reads every page, and gives each tool a name of its own that providers accept", async () => {
    const extra = ["a-b", "a.b", "a_b", "a_b", "x__pid", "é".repeat(70), "é".repeat(71)];
    const { names, call } = setUp({ s: awkward("plain", ...extra), s__x: awkward(), "t-u": awkward(), t_u: awkward() });
    const offered = await names();
    expect(new Set(offered).size).toBe(22);
    expect(offered.filter((name) => /^\w{1,64}$/.test(name))).toHaveLength(22);
    const answers = await Promise.all(offered.filter((name) => name.includes("a_b")).map((name) => call(name)));
    expect(answers.map(({ text }) => text.split(" ")[0]).sort()).toEqual(["a-b", "a.b", "a_b"]);
  });

  it("leaves out a tool whose schema providers refuse, and masks secrets in the others", async () => {
    const { names, tool, logged } = setUp({ s: awkward("plain", "odd") });
    expect(await names()).not.toContain("mcp__s__odd");
    expect(logged.join()).toContain("odd");
    const { description, schema } = await tool("mcp__s__pid");
    expect(description).toBe("Uses [secret]");
    expect(schema).toEqual({
      type: "object",
      properties: {},
      additionalProperties: true,
      description: "Uses [secret]",
    });
  });

  it("logs a failure, tells the agent, spares other servers and tries again only after a minute", async () => {
    const { project, names, pids, logged, feature } = setUp({ s: awkward(), ref: reference });
    project.write("broken", "");
    expect(await names()).toContain("mcp__ref__echo");
    expect(await names()).not.toContain("mcp__s__pid");
    expect(pids()).toHaveLength(1);
    expect(logged).toEqual([expect.stringContaining("The key [secret] has expired")]);
    expect(await feature.prompt(attempt())).toMatch(/^The MCP server s is down/);
    expect(await feature.prompt(attempt({ tier: "member" }))).toBeUndefined();

    project.write("events.log", "");
    vi.setSystemTime(Date.now() + 61_000);
    onTestFinished(() => vi.useRealTimers());
    await names();
    expect(pids()).toHaveLength(1);
  });

  it("lets turns go on without a slow server, and offers its tools once it is ready", async () => {
    const { project, names, pids, feature } = setUp({ s: awkward("slow") });
    expect(await feature.tools(attempt())).toEqual([]);
    expect(await feature.tools(attempt())).toEqual([]);
    expect(await feature.prompt(attempt())).toContain("still starting");
    project.write("go", "");
    expect(await names()).toContain("mcp__s__pid");
    expect(pids()).toHaveLength(1);
  });

  it("does not keep a stopped turn waiting", async () => {
    const { names } = setUp({ s: awkward("hang") });
    await expect(names({ signal: AbortSignal.abort(new Error("Stopped")) })).rejects.toThrow("Stopped");
  });
});

describe("a server in trouble", () => {
  it("fails the call that it died in, keeps its tools and comes back for the next call", async () => {
    const { call, names, events, pids } = setUp({ s: awkward() });
    await expect(call("mcp__s__die")).rejects.toThrow("The MCP server s gave no result");
    expect(await names()).toContain("mcp__s__die");
    expect(pids()).toHaveLength(1);
    const answers = await Promise.all([call("mcp__s__pid"), call("mcp__s__pid")]);
    expect(answers.map(({ text }) => text)).toEqual([`pid ${pids()[1]}`, `pid ${pids()[1]}`]);
    expect(events().filter((event) => event === "call die")).toHaveLength(1);
  });

  it("says that a call was not sent when it cannot come back", async () => {
    const { call, project } = setUp({ s: awkward() });
    await expect(call("mcp__s__die")).rejects.toThrow();
    project.write("broken", "");
    const outcome = await call("mcp__s__pid");
    expect(outcome).toEqual({ text: expect.stringMatching(/^The call was not sent.*has expired/), failed: true });
    expect(outcome.text).not.toContain(KEY);
  });

  it.each([
    ["is kept after a timeout if it still answers", "wait", 1],
    ["is replaced after a timeout if it is stuck", "freeze", 2],
  ])("%s", async (_, tool, starts) => {
    const { call, pids } = setUp({ s: { ...awkward(), timeout: 5 } });
    await expect(call(`mcp__s__${tool}`)).rejects.toThrow("timed out after 5000");
    expect((await call("mcp__s__pid")).text).toBe(`pid ${pids().at(-1)}`);
    expect(pids()).toHaveLength(starts);
    expect(pids().filter(isRunning)).toHaveLength(1);
  });

  it("is reached again over HTTP after a restart or an outage", async () => {
    const port = await freePort();
    const { call } = setUp({ ref: { url: `http://127.0.0.1:${port}/mcp` } });
    for (const message of ["first", "in a new session"]) {
      const stop = await serveReference(port);
      expect((await call("mcp__ref__echo", { message })).text).toContain(message);
      await stop();
    }
    expect(await call("mcp__ref__echo", { message: "lost" })).toMatchObject({ failed: true });
    await serveReference(port);
    expect((await call("mcp__ref__echo", { message: "back" })).text).toContain("back");
  });
});

describe("ending", () => {
  it("cancels a call at the server when the turn is stopped", async () => {
    const { call, events } = setUp({ s: awkward() });
    const turn = new AbortController();
    const waiting = call("mcp__s__wait", {}, { signal: turn.signal });
    await until("the call", () => events().includes("call wait"));
    turn.abort(new Error("Stopped"));
    await expect(waiting).rejects.toThrow("Stopped");
    await expect.poll(events).toContain("cancelled");
  });

  it("ends running and starting servers with the bot, and starts none afterwards", async () => {
    const { feature, names, pids, tool, logged } = setUp({
      up: awkward(),
      stuck: { ...awkward("hang"), agents: ["editor"] },
    });
    const pid = await tool("mcp__up__pid");
    const waiting = names({ agent: "editor" });
    await until("both servers", () => pids().length === 2);
    await feature.close();
    expect(pids().filter(isRunning)).toEqual([]);
    await waiting;
    expect(await pid.run({}, attempt())).toMatchObject({ failed: true });
    expect(pids()).toHaveLength(2);
    expect(logged).toEqual([]);
  });
});

it("takes up a changed list of tools, without starting the server again", async () => {
  const { call, names, pids } = setUp({ "my.server": awkward("plain", "grow") });
  await call("mcp__my_server__grow");
  expect(await names()).toContain("mcp__my_server__sprout");
  expect(await names()).not.toContain("mcp__my_server__pid");
  expect(pids()).toHaveLength(1);
});
