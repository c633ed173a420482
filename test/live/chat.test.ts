// One project's life on each real server. The tests of a server run in order, and each builds on the one before.
import { readFileSync, rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { isContextOverflow } from "@earendil-works/pi-ai";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { MINUTE } from "../../src/lib/time.ts";
import { Models } from "../../src/pi/models.ts";
import { LoopbackDiscord, type Message, ScriptedModel } from "../../src/testing/index.ts";
import { Stage } from "../support/stage.ts";
import { talk } from "../support/talk.ts";
import { type Exchange, Relay } from "./relay.ts";
import { type ModelServer, startLlamaCpp, startOllama, WINDOW } from "./servers.ts";

const MODELS_JSON = "data/pi/models.json";
const PATIENCE = 5 * MINUTE;
const BIRDS = ["herons", "gulls", "terns", "curlews", "ducks", "swans", "cormorants"];

/** About 200 tokens. */
function logbook(day: number): string {
  const hours = BIRDS.map((birds, at) => `At ${at + 8} we counted ${day + at * 3} ${birds} near the old harbour wall.`);
  return `Day ${day} of the survey. ${hours.join(" ")} The wind was fair and the sea was calm. What did we see?`;
}

const letters = (text: string) => text.replaceAll(/[^a-z]/gi, "");
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

describe.for([
  { name: "llama.cpp", start: startLlamaCpp },
  { name: "Ollama", start: startOllama },
])("on $name", ({ name, start }) => {
  let server: ModelServer;
  let relay: Relay;
  let stage: Stage;
  let ref: string;

  beforeAll(async () => {
    await using held = new AsyncDisposableStack();
    server = held.use(await start());
    relay = held.adopt(await Relay.start(server.origin), (it) => it.close());
    const unused = await ScriptedModel.start(() => Promise.reject(new Error("Only the real model may be asked.")));
    stage = held.adopt(new Stage(await LoopbackDiscord.start({ interactionMs: MINUTE }), unused, {}), (it) =>
      it.close(),
    );
    for (const file of [".env", "roundtable.config.ts", "data"]) rmSync(stage.project.path(file), { recursive: true });
    ref = `local/${server.model}`;
    const kept = held.move();
    return () => kept.disposeAsync();
  });

  beforeEach(({ onTestFailed }) => {
    onTestFailed(() => {
      const exchanges = relay.exchanges.slice(-6).map(({ purpose, status, pieces, raw }) => {
        return `${purpose} ${status}: ${JSON.stringify(pieces.join("") || raw.replaceAll(/,"created".*/g, "").slice(0, 2000))}`;
      });
      console.error([stage.describe(), "Last answers:", ...exchanges, server.log().slice(-1500)].join("\n"));
    });
  });

  /** Says something, and gives the requests and the posts of the turn that follows. */
  async function turn(text: string): Promise<{ exchanges: Exchange[]; posts: Message[] }> {
    using db = new DatabaseSync(stage.project.path("data/roundtable.db"), { readOnly: true, timeout: MINUTE });
    const count = (rows: string) => Number(db.prepare(`select count(*) as n from ${rows}`).get().n);
    const ended = () => count("turns where ended_at is not null");
    const before = { turns: ended(), exchanges: relay.exchanges.length };
    const said = stage.discord.owner.say(stage.entry, text);
    const isOver = () => ended() > before.turns && count("outbox where version > delivered") === 0;
    await stage.until("the turn to end and be posted", isOver, PATIENCE);
    const posts = stage.posts().filter(({ id }) => BigInt(id) > BigInt(said.id));
    return { exchanges: relay.exchanges.slice(before.exchanges), posts };
  }

  /** A turn whose last answer must reach the channel. What it says is the model's affair. */
  async function answered(text: string): Promise<Exchange[]> {
    const { exchanges, posts } = await turn(text);
    const last = exchanges.findLast(({ purpose }) => purpose === "agent");
    expect(last?.status).toBe(200);
    expect(posts).not.toEqual([]);
    expect(letters(posts.map(({ content }) => content).join(""))).toContain(letters(last.pieces.join("")).slice(0, 20));
    return exchanges;
  }

  test("init writes the window that the server gives, and tests the judge", async () => {
    const { token, apiUrl } = stage.discord;
    const flags = ["--base-url", relay.origin, "--token", token, "--discord-api-url", apiUrl, "--yes"];
    const { code, output } = await stage.run(["init", ...flags]);
    expect([code, output]).toEqual([0, expect.stringContaining("All set")]);
    expect(output).toMatch(/^! judge test: /m);
    const { providers } = JSON.parse(readFileSync(stage.project.path(MODELS_JSON), "utf8"));
    expect(providers.local.models).toEqual([{ id: server.model, contextWindow: WINDOW }]);
  });

  test("doctor --live confirms the window, a tool call and the judge's format, and finds the judge unfit", async () => {
    relay.next = [server.forcing("ping", {})];
    const { code, stdout } = await stage.run(["doctor", "--live"]);
    expect(stdout).toContain(`✓ window ${ref}: ${name} gives 8,192 tokens`);
    expect(stdout).toContain(`✓ live ${ref}: called a tool`);
    expect(stdout).toContain(`✓ live judge ${ref}: answered in its format`);
    expect(stdout).toMatch(/^! judge test: /m);
    expect(code).toBe(0);
  });

  test("the bot starts, and an answer streams into the channel", async () => {
    await stage.start();
    const [{ pieces, body }] = await answered("Tell me a long story about a lighthouse.");
    expect(pieces.length).toBeGreaterThan(1);
    expect(Buffer.byteLength(JSON.stringify(body))).toBeLessThanOrEqual(5000);
  });

  test("a tool call runs, and the server takes its result", async () => {
    stage.project.write("data/work/tide.txt", "High water is at six.");
    relay.next = [server.forcing("read", { path: "tide.txt" }), server.talking];
    const [, { body, status }] = await answered("Read tide.txt. When is high water?");
    const [call, result] = body.messages.slice(-2);
    expect(result).toMatchObject({ role: "tool", tool_call_id: call.tool_calls[0].id });
    expect([status, result.content]).toEqual([200, expect.stringContaining("High water is at six.")]);
  });

  test("the judge classes a new conversation", async () => {
    const { command } = talk(stage);
    await command("/automodel setup", { simple: ref, complex: ref });
    await command("/roundtable new");
    await stage.heardAll();
    const exchanges = await answered("What is a tide?");
    expect(exchanges[0]).toMatchObject({ purpose: "judge", status: 200 });
    expect(await command("/roundtable why")).toMatch(/Judge:\W+tier (simple|standard|complex)/);
    await command("/automodel off");
  });

  test("a conversation outgrows the window twice, and every message is answered", async ({ annotate }) => {
    const exchanges: Exchange[] = [];
    const isAfterSummary = (each: Exchange, at: number) =>
      each.purpose === "agent" && exchanges[at - 1]?.purpose === "summary";
    for (let day = 1; exchanges.filter(isAfterSummary).length < 2; day++) {
      expect(day, "messages before the second compaction").toBeLessThan(80);
      exchanges.push(...(await answered(logbook(day))));
    }
    expect(exchanges.filter(({ status }) => status !== 200)).toEqual([]);
    const sizes = exchanges.map(({ promptTokens }) => promptTokens);
    expect(Math.max(...sizes)).toBeGreaterThan(WINDOW / 2);
    expect(Math.max(...sizes)).toBeLessThan(WINDOW);

    // Ollama does not report what it took from its cache.
    if (name !== "llama.cpp") return;
    const between = exchanges.filter((each, at) => each.purpose === "agent" && !isAfterSummary(each, at));
    const share = sum(between.map((it) => it.cachedTokens)) / sum(between.map((it) => it.promptTokens));
    await annotate(`${(100 * share).toFixed(1)}% of the prompt came from the cache, over ${between.length} requests`);
    expect(share).toBeGreaterThanOrEqual(0.9);
  });

  test("after a restart the conversation goes on, also with an entry that names no window", async () => {
    const before = relay.exchanges.findLast(({ purpose }) => purpose === "agent").body;
    const file = JSON.parse(readFileSync(stage.project.path(MODELS_JSON), "utf8"));
    file.providers.local.models = [{ id: server.model }];
    stage.project.write(MODELS_JSON, JSON.stringify(file));
    await stage.restart();
    const [{ body }] = await answered("What did we count?");
    expect(body.messages.slice(0, before.messages.length)).toEqual(before.messages);
    expect([body.model, body.tools]).toEqual([before.model, before.tools]);
  });

  test("a prompt that does not fit is an overflow, and is never cut", async () => {
    const models = await Models.open(stage.project.path("data/pi"), { readOnly: true });
    const days = Array.from({ length: 80 }, (_, day) => logbook(day));
    for (const texts of [days, [days.join("\n")]]) {
      const messages = texts.map((content) => ({ role: "user" as const, content, timestamp: 0 }));
      const answer = await (await models.stream(models.chat(ref), { messages })).result();
      expect(isContextOverflow(answer), answer.errorMessage).toBe(true);
    }
  });

  test("the server compiled every tool's schema and cut no prompt, and Discord refused nothing", () => {
    expect(server.log()).not.toMatch(/(error parsing|failed to parse) grammar|truncating input|truncated = 1/i);
    expect(stage.discord.refusals).toEqual([]);
  });
});
