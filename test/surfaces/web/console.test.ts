import { symlinkSync } from "node:fs";
import { encode } from "fast-png";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { Client, openConsole } from "../../support/console.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { bash, cardSays, discreet, raise, resultOf, risky, runs } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { waitFor } from "../../support/workspace.ts";

const cook = { name: "cook", displayName: "Cook", prompt: "You cook." };
const ENTRY = "discord:coordinator";

test("without the bot, a message is answered once with its upload, and nothing is served to others", async (context) => {
  const stage = await createStage(context, {
    agent: ({ text }) => (text.includes("two eggs") ? "Omelette." : "What?"),
  });
  const client = await openConsole(stage);
  const message = { key: "sent twice", files: [new File(["two eggs"], "../fridge.txt")] };
  await Promise.all([1, 2].map(() => client.say("coordinator", "Dinner?", message)));
  await context.expect.poll(() => client.lines("coordinator")).toEqual(["Owner: Dinner?", "Coordinator: Omelette."]);
  const [{ url }] = (await client.get("chat", { name: "coordinator" })).exchanges[0].messages[0].files;
  expect(await (await client.fetch(url)).text()).toBe("two eggs");
  expect((await client.say("coordinator", "/efort")).text).toContain("Nearest: /effort");
  expect((await client.say("nobody", "Hello")).error).toContain("Nobody is named");
  expect(stage.discord.requests).toEqual([]);

  stage.project.write("data/work/key.html", `The key is ${stage.model.apiKey}`);
  symlinkSync(stage.project.path(".env"), stage.project.path("data/work/link"));
  expect((await client.get("files", { path: "key.html" })).text).toBe("The key is [secret]");
  const download = await client.fetch("/api/download?path=key.html");
  expect([download.headers.get("content-type"), await download.text()]).toEqual([
    "application/octet-stream",
    "The key is [secret]",
  ]);
  for (const route of ["files", "download"]) {
    for (const path of ["link", "../../.env", ".."])
      expect((await client.get(route, { path })).error).toContain("outside");
  }

  const stranger = new Client(client.origin, "");
  for (const path of ["/", "/assets/app.js", "/api/team", "/api/events", url])
    expect((await stranger.fetch(path)).status).toBe(401);
  const fromElsewhere = { method: "POST", headers: { origin: "http://localhost:1" } };
  expect((await client.fetch("/api/sign-out", fromElsewhere)).status).toBe(403);
  await client.post("sign-out", {});
  expect((await client.fetch("/api/team")).status).toBe(401);
});

for (const database of ["SQLite", "Postgres"]) {
  test(`on ${database}, the console answers the bot's card, undoes its turn and stops its job`, async (context) => {
    const config = database === "Postgres" ? { database: { url: await postgresDatabase(context) } } : {};
    const stage = await startStage(context, { agent: discreet, config });
    const client = await openConsole(stage);
    // On SQLite, the bot finds what another process has left at its next sweep.
    const untilSwept = (message, probe) =>
      context.expect.poll(() => Promise.resolve(stage.time.advance(1000)).then(probe), { message, interval: 200 });

    const long = `${risky("once").args.command} # ${"word ".repeat(400)}end`;
    const posted = await raise(stage, [bash(long)]);
    await stage.idle();
    const { cards, agents } = await client.get("team");
    expect([cards[0].whole, agents[0].state]).toEqual([expect.stringContaining(long), "waiting for an answer"]);
    await client.post("press", { button: cards[0].buttons[0].id });
    await untilSwept("the call", () => runs(stage)).toEqual(["once"]);
    await cardSays(stage, posted, "Approved by");
    await stage.idle();

    expect((await client.lastTurn(ENTRY)).calls).toMatchObject([
      { name: "bash", result: expect.stringContaining("did once") },
    ]);

    stage.project.write("data/work/list.txt", "eggs\n");
    await resultOf(stage, { name: "write", args: { path: "list.txt", content: "milk\n" } });
    await stage.idle();
    const { calls, changes, explanation } = await client.lastTurn(ENTRY);
    expect(calls).toMatchObject([{ name: "write", failed: false }]);
    expect(changes).toEqual([{ path: "list.txt", verb: "changed", before: "eggs\n", after: "milk\n" }]);
    expect(explanation).toMatch(/Judge.*Cost.*cached.*Time/s);
    await client.post("press", { button: "run:roundtable undo", conversation: ENTRY });
    await untilSwept("the undo", () => client.get("files", { path: "list.txt" })).toMatchObject({ text: "eggs\n" });
    await stage.idle();

    await resultOf(stage, { name: "bash", args: { command: waitFor("never"), background: true } });
    await client.post("stop-job", { id: (await client.get("team")).jobs[0].id });
    await untilSwept("the job's end", () => stage.requests("agent").at(-1).text).toContain("<rt:job");
    expect((await client.get("team")).jobs).toEqual([]);

    const { day, agent } = await client.get("usage", { days: 7 });
    expect([day.length, agent[0].tokensIn > 0, agent[0].usd > 0]).toEqual([7, true, true]);
    expect(await client.get("conversations")).toContainEqual(expect.objectContaining({ id: ENTRY }));
    expect(await client.get("unanswered")).toEqual([]);
    expect((await client.fetch("/api/events").then(({ body }) => body.getReader().read())).done).toBe(false);
  });
}

test("another person's memories and direct messages are in no view", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { access: { members: { everyone: true } } } });
  const { alice: ann, owner } = stage.discord;
  const remember = (text) => ({ name: "memory_add", args: { text, kind: "note" } });
  await resultOf(stage, remember("zebra of mine"), owner);
  await resultOf(stage, remember("zebra hidden"), ann);
  await resultOf(stage, { name: "memory_search", args: { query: "zebra" } }, ann);
  const files = [{ name: "diary.txt", data: "zebra hidden" }];
  await stage.ask("zebra hidden", "Heard", { as: ann, channel: ann.dm, files });
  await stage.idle();

  const client = await openConsole(stage);
  const views = await Promise.all([
    ...[1, 2, 3, 4].map((id) => client.get("turn", { id })),
    ...["memories", "team-memories"].map((tab) => client.get("library", { tab })),
    ...["conversations", "team", "unanswered"].map((name) => client.get(name)),
    client.get("search", { q: "zebra" }),
    client.get("conversation", { id: `discord:@${ann.id}` }),
    client.get("received-file", { turn: 4, message: ann.dm.messages[0].id, index: 0 }),
  ]);
  expect(JSON.stringify(views)).not.toMatch(new RegExp(`zebra hidden|@${ann.id}`));
  expect(views.slice(0, 5)).toMatchObject([
    { calls: [{ args: expect.stringContaining("zebra of mine") }] },
    { calls: [{ name: "memory_add" }] },
    { calls: [{ name: "memory_search" }] },
    { error: expect.stringContaining("no such conversation") },
    { items: [{ text: "zebra of mine" }] },
  ]);
});

test("files that people and agents posted in Discord are shown, and a long reply whole", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const long = `${"A line of the minutes.\n".repeat(600)}The end.`;
  const photo = Buffer.from(encode({ width: 1, height: 1, data: new Uint8Array(4) }));
  const files = [
    { name: "note.txt", data: "two eggs" },
    { name: "minutes.md", data: long },
    { name: "fridge.png", data: photo },
  ];
  await stage.ask("Look", "Heard", { files });
  stage.project.write("data/work/menu.txt", "Omelette");
  await resultOf(stage, { name: "send_file", args: { path: "menu.txt" } });
  stage.agent = () => long;
  await stage.ask("Read them out", "continued in the file");
  await stage.idle();

  const client = await openConsole(stage);
  const { exchanges } = await client.get("conversation", { id: ENTRY });
  const shown = {};
  for (const { name, url } of exchanges.flatMap(({ messages }) => messages).flatMap(({ files }) => files)) {
    const response = await client.fetch(url);
    shown[name] = name.endsWith(".png") ? response.headers.get("content-type") : await response.text();
  }
  expect(shown).toEqual({
    "fridge.png": "image/png",
    "note.txt": "two eggs",
    "minutes.md.txt": long,
    "menu.txt": "Omelette",
    "reply.md": long,
  });
});

test("the team shows a pinned level, and no one model for an agent that is routed", async (context) => {
  const stage = await createStage(context, {
    config: { model: "scripted/main:high", agents: [{ ...cook, model: "scripted/main" }] },
  });
  const client = await openConsole(stage);
  const shown = async () =>
    (await client.get("team")).agents.map(({ name, model, level }) => `${name} ${model} ${level}`).sort();
  expect(await shown()).toEqual(["cook scripted/main high", "coordinator scripted/main high"]);
  await client.say("cook", "/automodel setup simple:scripted/second complex:scripted/third");
  expect(await shown()).toEqual(["cook scripted/main high", "coordinator by task size auto"]);
});

test("edits follow the tools' rules, keep earlier prompts, and never overwrite a change made in chat", async (context) => {
  const stage = await createStage(context, { agent: discreet, config: { agents: [cook] } });
  const client = await openConsole(stage);
  const member = (name) => client.get("member", { name });
  const { fields: seen } = await member("cook");
  await client.say("coordinator", order({ name: "agent_update", args: { name: "cook", prompt: "You bake." } }));
  await context.expect.poll(() => member("cook")).toMatchObject({ earlier: [{ prompt: "You cook." }] });

  const update = (changes) => client.post("update", { name: "cook", changes, seen });
  expect((await update({ prompt: "You fry." })).error).toContain("changed prompt meanwhile");
  expect((await update({ model: "scripted/none" })).error).toContain("not a known model");
  await update({ model: "scripted/second", tools: "bash, memory_*" });
  expect((await member("cook")).fields).toMatchObject({
    prompt: "You bake.",
    model: "scripted/second",
    tools: "bash, memory_*",
  });

  const group = (members) => client.post("create", { kind: "group", fields: { name: "kitchen", members, host: "" } });
  expect((await group("cook")).error).toContain("2 to 6");
  await group("cook, coordinator");
  await client.post("archive", { name: "cook", archived: true });
  expect((await member("kitchen")).fields.members).toBe("coordinator");
  expect((await client.say("cook", "Hello")).error).toContain("archived");
});

test("a long conversation's pages hold each message once, and a failed one is listed with its reason", async (context) => {
  const refuse = { error: { status: 400, message: "Not today." } };
  const agent = ({ text }) => (text.includes("number 32") ? refuse : `Got ${/number \d+/.exec(text)}.`);
  const stage = await createStage(context, { agent });
  const numbers = Array.from({ length: 33 }, (_, index) => `number ${index}`);
  await stage.run(["chat"], { stdin: numbers.join("\n") });
  const client = await openConsole(stage);
  const id = "terminal:coordinator";
  const latest = await client.get("conversation", { id });
  const first = await client.get("conversation", { id, before: latest.earlier });
  const said = [...first.exchanges, ...latest.exchanges].map(({ messages }) =>
    messages.map(({ text }) => text.split("\n")[0]),
  );
  expect(said.slice(0, -1)).toEqual(numbers.slice(0, -1).map((text) => [text, `Got ${text}.`]));
  expect(first.earlier).toBeUndefined();
  expect(await client.get("unanswered")).toMatchObject([
    { text: "number 32", reason: expect.stringContaining("Not today.") },
  ]);
});
