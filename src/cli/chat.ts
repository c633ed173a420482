import { clearLine, createInterface, cursorTo, type Interface } from "node:readline";
import { loadConfig } from "../config/load.ts";
import { explain, Problem } from "../runtime/problem.ts";
import type { TerminalChat } from "../terminal/chat.ts";
import { logStrayErrors, shutDown, stopRequested } from "./lifetime.ts";

export async function chat({ effort }: { effort?: string }): Promise<void> {
  const stop = stopRequested();
  const config = await loadConfig(process.cwd());
  const { closeBase, openBase } = await import("./base.ts");
  const { TerminalChat } = await import("../terminal/chat.ts");
  const base = await openBase(config, { role: "chat", logTo: process.stderr, logLevel: "warn" });
  logStrayErrors(base.log);

  const attended = process.stdin.isTTY === true;
  let prompt: Interface | undefined;
  const print = (text: string): void => {
    if (prompt) {
      cursorTo(process.stdout, 0);
      clearLine(process.stdout, 0);
    }
    process.stdout.write(`${text}\n`);
    prompt?.prompt(true);
  };
  const word = effort
    ?.trim()
    .toLowerCase()
    .replace(/^provider$/, "default");
  const session = await TerminalChat.open(base, { print, attended, effort: word });
  try {
    if (word) {
      const { readEffort } = await import("../thinking/effort.ts");
      const model = base.models.find((await session.app.team.agent(session.partner)).model ?? config.model);
      try {
        if (model) readEffort(model, word);
      } catch (cause) {
        throw new Problem(`--effort: ${explain(cause)}`, "Leave it out to use each agent's own setting.");
      }
    }
    await session.start();
    if (attended) prompt = createInterface({ input: process.stdin, output: process.stdout });
    await Promise.race([stop, prompt ? converse(session, prompt, print) : answerPiped(session)]);
  } finally {
    prompt?.close();
    prompt = undefined;
    await shutDown(base.log, () => session.app.service.close().then(() => closeBase(base)));
  }
}

async function converse(session: TerminalChat, prompt: Interface, print: (text: string) => void): Promise<void> {
  prompt.setPrompt(`${session.partner}> `);
  prompt.on("SIGINT", async () => {
    if (await session.app.service.isQuiet()) prompt.close();
    else await session.enter("/roundtable stop");
  });
  print("Type a message, or /help. Ctrl-C stops a turn; Ctrl-D leaves.");
  for await (const line of prompt) {
    if (line.trim() === "/quit") return;
    await session.enter(line);
    prompt.setPrompt(`${session.partner}> `);
    prompt.prompt(true);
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
