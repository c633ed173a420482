import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";
import { AGENTS, channelNamed } from "../../support/team.ts";
import { toolUser } from "../../support/tool-user.ts";
import { startWeb } from "../../support/web.ts";
import { inWorkspace, put } from "../../support/workspace.ts";

const resultsOf = ({ body }) => body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const read = (url: string) => ({ name: "web_read", args: { url } });
const write = { name: "write", args: { path: "note.txt", content: "slack water" } };

/** A bot whose agent makes one batch of calls, and pages that answer only when the test lets them. */
async function withPages(
  context,
  count: number,
  batch: (urls: string[]) => object[],
  { config = {}, child = false } = {},
) {
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const gates = Array.from({ length: count }, () => Promise.withResolvers<void>());
  const urls = gates.map(({ promise }, index) =>
    web.route(
      `/${index}`,
      (_, response) => void promise.then(() => response.setHeader("content-type", "text/plain").end(`Table ${index}.`)),
    ),
  );
  const batches = [{ toolCalls: batch(urls) }];
  const stage = await startStage(context, {
    child,
    agent: () => batches.shift() ?? "Noted.",
    config: { web: { allowRanges: web.allowRanges }, ...config },
  });
  stage.discord.owner.say(stage.entry, `Compare ${urls.join(" ")}`);
  const asked = (pages: number) => stage.until(`${pages} pages`, () => web.requests.length >= pages);
  const results = async () => stage.waitForPost("Noted.").then(() => resultsOf(stage.requests("agent").at(-1)));
  return { stage, web, gates, asked, results };
}

test("five pages are read at once, and their results keep their order", async (context) => {
  const { gates, asked, results } = await withPages(context, 5, (urls) => urls.map(read));
  await asked(5);
  for (const gate of gates.toReversed()) gate.resolve();
  expect((await results()).map((text) => /Table (\d)/.exec(text)?.[1])).toEqual(["0", "1", "2", "3", "4"]);
});

test("a call that changes something waits for the reads before it, and the reads after it wait for it", async (context) => {
  const create = { name: "bash", args: { command: "echo slack water > note.txt" } };
  const { stage, web, gates, asked, results } = await withPages(context, 3, ([a, b, c]) => [
    read(a),
    read(b),
    create,
    read(c),
  ]);
  await asked(2);
  expect([inWorkspace(stage, "note.txt"), web.requests.length]).toEqual([undefined, 2]);
  for (const gate of gates.slice(0, 2)) gate.resolve();
  await asked(3);
  expect(inWorkspace(stage, "note.txt")).toBe("slack water\n");
  gates[2].resolve();
  expect(await results()).toHaveLength(4);
});

const heldRead = ([a, b]) => [read(a), { name: "manual" }, read(b)];

test("a held read gets its card once the read before it has ended, and the one after it never starts", async (context) => {
  const { stage, web, gates, asked } = await withPages(context, 2, heldRead, { config: { hold: ["manual"] } });
  await asked(1);
  expect(stage.posts().filter(({ content }) => content.includes("go-ahead"))).toEqual([]);
  gates[0].resolve();
  await stage.waitForPost("Waiting for a go-ahead");
  await stage.idle();
  expect(web.requests).toHaveLength(1);
});

test("a message lets the running read end, and no card or call follows it", async (context) => {
  const { stage, gates, asked, results } = await withPages(context, 2, heldRead, { config: { hold: ["manual"] } });
  await asked(1);
  const message = stage.discord.owner.say(stage.entry, "Not that");
  await stage.until("the waiting mark", () => message.reactions.size > 0);
  gates[0].resolve();
  expect(await results()).toEqual(
    ["Table 0", "written again", "not run either"].map((text) => expect.stringContaining(text)),
  );
});

const mixed = ([a, b]) => [read(a), { name: "model_list" }, read(b), write];

test("after Stop, a read that had ended keeps its result, those that ran are unknown, and the rest did not run", async (context) => {
  const { stage, asked, results } = await withPages(context, 2, mixed);
  await asked(2);
  stage.discord.owner.run(stage.entry, "/roundtable stop");
  await stage.waitForPost("Stopped by");
  stage.discord.owner.say(stage.entry, "Hello");
  expect(await results()).toEqual(
    ["unknown", "Prices", "unknown", "Not run"].map((text) => expect.stringContaining(text)),
  );
});

test("after a kill, no read of the batch is made again, and the turn is still marked as having read the web", async (context) => {
  const remember = { name: "memory_add", args: { text: "Moors at Brest", kind: "core" } };
  const batch = ([a, b]) => [read(a), { name: "model_list" }, read(b), remember];
  const { stage, web, asked } = await withPages(context, 2, batch, { child: true });
  await asked(2);
  await stage.restart("kill", { child: false });
  expect((await stage.waitForPost("Waiting for a go-ahead")).content).toContain("memory_add");
  expect(web.requests).toHaveLength(2);
});

test("a plain name is run, a misspelt one gets the nearest, and a refusal says who can do it", async (context) => {
  const stage = await startStage(context, {
    config: ({ alice }) => ({ agents: AGENTS, access: { members: { users: [alice.id] } } }),
  });
  const { use } = toolUser(stage);
  put(stage, "note.txt", "slack water");
  expect(await use("functions.Read", { path: "note.txt" })).toContain("slack water");
  expect(JSON.stringify(stage.requests("agent").at(-1).body.messages)).not.toContain("functions.");
  expect(await use("raed")).toMatch(/^There is no tool named "raed".*nearest names: read,/);
  expect(await use("Bash", {}, { as: stage.discord.alice })).toMatch(/^Refused: bash needs the owner tier/);
  const channel = await channelNamed(stage, "editor");
  expect(await use("agent_create", {}, { channel })).toMatch(/not one of your tools.*has it: coordinator\.$/);
});

test("a turn that repeats itself ends with a notice that names the tool", async (context) => {
  const stage = await startStage(context, { agent: () => ({ toolCalls: [{ name: "model_list" }] }) });
  await stage.ask("Go", "repeated the same `model_list` call 6 times");
  await stage.idle();
  expect(stage.requests("agent")).toHaveLength(6);
});
