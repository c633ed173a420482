import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { parseConfig } from "../../../src/config/parse.ts";
import { secretsOf } from "../../../src/config/secrets.ts";
import mcpFeature from "../../../src/features/mcp/feature.ts";
import { Project } from "../../support/project.ts";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const REFERENCE = path("../../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");

export const REPOSITORY = path("../../..");
export const KEY = "key-0123456789";
export const reference = { command: "node", args: [REFERENCE] };
export const awkward = (...args) => ({
  command: "node",
  args: [path("awkward-server.js"), ...args],
  env: { API_KEY: KEY },
});

/** What a server said, without the tags that mark it as untrusted. */
export const unwrapped = (text) => text.replace(/^<rt:output untrusted="true">\n(.*)\n<\/rt:output>$/s, "$1");

export function attempt({ agent = "coordinator", tier = "owner", signal = new AbortController().signal } = {}) {
  return { agent, person: { id: "1", name: "Ada", tier }, turn: { signal, distrust() {} }, signal, room: 50_000 };
}

/** The feature for these servers, in a project of its own. */
export function setUp(mcp, settings = {}) {
  const project = new Project();
  const config = parseConfig({ model: "test/model", mcp, ...settings }, project.dir);
  const logged = [];
  const log = pino({ level: "warn" }, { write: (line) => logged.push(line) });
  const feature = mcpFeature({ config, log, secrets: secretsOf(config) });
  onTestFinished(() => feature.close().then(() => project.remove()));
  const journal = project.path("events.log");
  const events = () => (existsSync(journal) ? readFileSync(journal, "utf8").trim().split("\n") : []);
  /** A turn waits only so long for a server, and a busy machine may need longer. */
  const tools = async (who) => {
    await feature.tools(attempt(who));
    while ((await feature.prompt(attempt(who)))?.includes("still starting")) await sleep(20);
    return feature.tools(attempt(who));
  };
  const tool = async (name) => (await tools()).find((each) => each.name === name);
  return {
    project,
    config,
    feature,
    logged,
    events,
    tools,
    tool,
    pids: () => events().flatMap((event) => (event.startsWith("start ") ? [Number(event.slice(6))] : [])),
    names: async (who) => (await tools(who)).map(({ name }) => name),
    async call(name, args = {}, who = {}) {
      const { text, failed } = await (await tool(name)).run(args, attempt(who));
      return { text: unwrapped(text), failed };
    },
  };
}

export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Runs the reference server over HTTP, and returns what stops it. A concurrent test passes its context. */
export async function serveReference(port, test = { onTestFinished }) {
  const child = spawn(process.execPath, [REFERENCE, "streamableHttp"], {
    env: { PORT: port },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  test.onTestFinished(stop);
  await once(child.stderr, "data");
  return stop;
}
