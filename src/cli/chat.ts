import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import type { Base } from "../base.ts";
import { loadConfig } from "../config/load.ts";
import type { RunSettings } from "../core/models/chooser.ts";
import type { LogOutput } from "../lib/log.ts";
import { explain, Problem } from "../lib/problem.ts";
import { Prompt } from "../surfaces/terminal/prompt.ts";
import { logStrayErrors, shutDown, stopRequested } from "./lifetime.ts";
import type { TerminalChat } from "./terminal-chat.ts";

export async function chat(options: RunSettings): Promise<void> {
  const stop = stopRequested();
  const attended = process.stdin.isTTY === true;
  const config = await loadConfig(process.cwd());
  // Piped lines wait for each other's answers, so they are no flood, and nobody is there to send one again.
  if (!attended) config.limits.messagesPerMinute = Infinity;
  const { closeBase, openBase } = await import("../base.ts");
  const { TerminalChat } = await import("./terminal-chat.ts");
  let prompt: Prompt | undefined;
  const base = await openBase(config, { role: "chat", logTo: errorsAbove(() => prompt), logLevel: "warn" });
  logStrayErrors(base.log);

  const print = (text: string): void => (prompt ? prompt.printAbove(text) : console.log(text));
  const word = options.effort?.trim().toLowerCase();
  const effort = word === "provider" ? "default" : word;
  const session = await TerminalChat.open(base, {
    print,
    attended,
    effort,
    externalThinking: options.externalThinking,
  });
  try {
    if (effort) await checkEffort(base, session, effort);
    await session.app.service.lead(session.screen);
    await session.app.service.work();
    if (attended) prompt = new Prompt(() => interrupt(session));
    await Promise.race([stop, prompt ? converse(session, prompt) : answerPiped(session)]);
  } finally {
    prompt?.close();
    await shutDown(base.log, () => session.app.service.close().then(() => closeBase(base)));
  }
}

/** Standard error, kept out of the line that is being typed. */
function errorsAbove(prompt: () => Prompt | undefined): LogOutput {
  if (!process.stderr.isTTY) return process.stderr;
  const write = (chunk: Buffer, _: unknown, done: () => void): void => {
    const open = prompt();
    if (open) open.printAbove(String(chunk).trimEnd(), process.stderr);
    else process.stderr.write(chunk);
    done();
  };
  return Object.assign(new Writable({ write }), { isTTY: true });
}

async function checkEffort({ config, models }: Base, session: TerminalChat, word: string): Promise<void> {
  const { readEffort } = await import("../core/models/effort.ts");
  const agent = await session.app.core.team.agent(session.partner);
  const model = models.find(agent.model ?? config.model);
  try {
    if (model) readEffort(model, word);
  } catch (cause) {
    throw new Problem(`--effort: ${explain(cause)}`, "Leave it out to use each agent's own setting.");
  }
}

/** Ctrl-C stops the work in this conversation. With nothing at work it leaves, and that gives true. */
async function interrupt(session: TerminalChat): Promise<boolean> {
  const idle = await session.app.service.isQuiet();
  if (!idle) await session.enter("/roundtable stop");
  return idle;
}

async function converse(session: TerminalChat, prompt: Prompt): Promise<void> {
  prompt.printAbove("Type a message, or /help. Ctrl-C stops a turn; Ctrl-D leaves.");
  prompt.show(`${session.partner}> `);
  for await (const line of prompt.lines) {
    if (line.trim() === "/quit") return;
    await session.enter(line);
    prompt.show(`${session.partner}> `);
  }
}

/** Each line waits for the answer to the one before, yet counts as written when it was read: no yes precedes its card. */
async function answerPiped(session: TerminalChat): Promise<void> {
  const lines = createInterface({ input: process.stdin, crlfDelay: Infinity });
  let entered = Promise.resolve();
  for await (const line of lines) {
    if (line.trim() === "/quit") break;
    const id = session.screen.nextId();
    entered = entered.then(() => session.enter(line, id)).then(() => session.quiet());
  }
  await entered;
  await session.quiet({ background: true });
}
