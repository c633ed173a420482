import { expect } from "vitest";
import { test } from "../support/concurrent.ts";
import { createStage, startStage } from "../support/stage.ts";
import { Key, Terminal } from "../support/terminal.ts";

const cook = { name: "cook", displayName: "Cook", prompt: "You cook." };
const echo = ({ text }) => `Heard ${/word-\w+/.exec(text)?.[0]}.`;

test("with only a model, each piped line is answered in order, however many a minute", async (context) => {
  const stage = await createStage(context, { agent: (request) => (request.tools.length > 0 ? echo(request) : "{}") });
  stage.project.write(
    "roundtable.config.ts",
    'export default { model: "scripted/main", limits: { messagesPerMinute: 2 } };',
  );
  const { code, stdout } = await stage.run(["chat"], { stdin: "\ufeffword-a\r\n\r\n/etc/hosts word-b\r\nword-c" });
  expect(code).toBe(0);
  expect(stdout.match(/^Coordinator: .*/gm)).toEqual(["a", "b", "c"].map((it) => `Coordinator: Heard word-${it}.`));
  expect(stage.discord.requests).toEqual([]);
});

test("chat switches agents, runs commands and remembers from one run to the next", async (context) => {
  const stage = await createStage(context, { config: { agents: [cook] }, agent: echo });
  const lines = ["/help", "/talk cok", "/talk Cook", "/effort xhigh", "word-a", "/efort", "/7", "/quit", "word-z"];
  const { stdout } = await stage.run(["chat"], { stdin: lines.join("\n") });
  expect(stdout).toMatch(
    /\/roundtable why[\s\S]*Nearest: cook[\s\S]*Cook: Heard word-a[\s\S]*Nearest: \/effort[\s\S]*No button/,
  );
  expect(stage.requests("agent").map(({ effort }) => effort)).toEqual(["xhigh"]);

  await stage.run(["chat", "--effort", "Minimal"], { stdin: "/talk cook\nword-b\n" });
  expect(stage.requests("agent")[1].effort).toBe("minimal");
  expect(JSON.stringify(stage.requests("agent")[1].body)).toContain("word-a");
  expect(await stage.run(["chat", "--effort", "huge"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--effort"),
  });
});

test("chat runs beside the bot, sharing its team but not its conversations", async (context) => {
  const stage = await startStage(context);
  await stage.ask("a word in Discord", "Done.");
  const create = { name: "agent_create", args: { name: "cook", display_name: "Cook", prompt: "You cook." } };
  stage.agent = ({ toolResult }) => (toolResult ? "Made in the terminal." : { toolCalls: [create] });
  expect((await stage.run(["chat"], { stdin: "make a cook\n" })).stdout).toContain("Made in the terminal.");
  await stage.until("the new agent's channel", () => stage.discord.channels.some(({ name }) => name === "cook"));
  expect(JSON.stringify(stage.requests("agent").at(-1)?.body)).not.toContain("a word in Discord");
  expect(stage.posts().filter(({ content }) => content.includes("terminal"))).toEqual([]);
});

test.runIf(process.platform === "linux")("a warning is shown above the line that is being typed", async (context) => {
  const [typed, shown] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const stage = await createStage(context, {
    judge: () => typed.promise.then(() => ({ error: { status: 400, message: "down" } })),
    agent: (request) => shown.promise.then(() => echo(request)),
  });
  const { dir, home } = stage.project;
  const terminal = new Terminal("chat", dir, { PATH: process.env.PATH, HOME: home, PI_OFFLINE: "1" });
  await terminal.answer("> ", "word-a");
  await stage.until("the judge's request", () => stage.requests("judge").length);
  terminal.type("word-hal");
  await terminal.sees("word-hal");
  typed.resolve();
  await terminal.sees("the judge failed");
  await terminal.sees("> word-hal");
  await stage.until("the agent's request", () => stage.requests("agent").length);
  shown.resolve();
  terminal.type(`ved${Key.enter}`);
  await terminal.sees("Heard word-halved.");
});
