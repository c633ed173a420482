import { loadConfig } from "../config/load.ts";
import { secretsOf } from "../config/secrets.ts";
import { Conversations } from "../core/chat/conversations.ts";
import type { Base } from "../core/core.ts";
import { Inbox } from "../core/inbox/inbox.ts";
import { newContext } from "../core/inbox/input.ts";
import { pastLimit } from "../core/inbox/intake.ts";
import { Outbox } from "../core/outbox/outbox.ts";
import { archivedReason } from "../core/team/rules.ts";
import { Team } from "../core/team/team.ts";
import { TERMINAL_PERSON } from "../lib/access.ts";
import { explain, Problem } from "../lib/problem.ts";
import { fenced } from "../lib/text/fence.ts";
import { count, cut, small } from "../lib/text/words.ts";
import { leaveRows } from "../store/backends/open.ts";
import { localOwner } from "./local-owner.ts";

const LONGEST_MESSAGE = 100_000;
/** In a code block, this much of it fits one chat message. */
const SHOWN = 900;

/** Stores a message from the owner in an agent's Discord conversation. The bot finds it there, now or at its next start. */
export async function send(agent: string, words: string[]): Promise<void> {
  const config = await loadConfig(process.cwd());
  const text = words.length > 0 && words.join() !== "-" ? words.join(" ") : await readInput();
  if (!text.trim())
    throw new Problem("there is nothing to send.", "Give the text after the agent's name, or pipe it in.");
  if (text.length > LONGEST_MESSAGE) {
    const fix = "Send less, or put it in the workspace and name the file.";
    throw new Problem(`the message has more than ${count(LONGEST_MESSAGE, "character")}.`, fix);
  }
  const secrets = secretsOf(config);
  const { Models } = await import("../pi/models.ts");
  const { collectLogins } = await import("../pi/logins.ts");
  await collectLogins(await Models.open(config.agentDir, { readOnly: true, config }), secrets);
  await leaveRows(config, secrets, (backend) => enqueue({ config, secrets, backend }, agent, text.trim()));
}

/** Stops reading once there is too much. */
async function readInput(): Promise<string> {
  let text = "";
  if (process.stdin.isTTY) return text;
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > LONGEST_MESSAGE) break;
  }
  return text;
}

async function enqueue(
  parts: Pick<Base, "config" | "secrets" | "backend">,
  agent: string,
  text: string,
): Promise<void> {
  const { config, secrets, backend } = parts;
  const { store, signals } = backend;
  const { tier, ...person } = await localOwner(parts);
  if (person.id === TERMINAL_PERSON)
    throw new Problem("the bot has yet to learn who its owner is.", "Run roundtable start once, or set owner.id.");

  const team = new Team(store, signals);
  await team.seed(config);
  const { name, archived } = await team.lookUp(agent).catch((cause: unknown) => {
    throw new Problem(explain(cause), "Name an agent or a group.", { cause });
  });
  if (archived) throw new Error(archivedReason(name));

  const inbox = new Inbox(store, backend.queue("turns"));
  const outbox = new Outbox(store, signals, secrets, { paginate: async (page) => [page], owner: async () => person });
  const key = `send/${crypto.randomUUID()}`;
  const at = Date.now();
  await store.transaction(async () => {
    const home = await new Conversations(store, "discord").home(name);
    const refusal = await pastLimit({ config, inbox }, home.id, { ...person, tier }, at);
    if (refusal) throw new Error(refusal);
    const shown = fenced(cut(secrets.redact(text), SHOWN));
    await outbox.say(key, home.id, { text: `${small("From the owner, by `roundtable send`")}\n${shown}` });
    await inbox.add(key, home.id, {
      kind: "message",
      person,
      text,
      at,
      context: { ...newContext(key, at), unwatched: true },
    });
  });
}
