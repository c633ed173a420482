import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { COORDINATOR } from "../../config/names.ts";
import type { Plugin } from "../../config/plugin.ts";
import type { Conversation } from "../../core/chat/conversations.ts";
import { accept } from "../../core/inbox/intake.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import { Journal } from "../../core/records/journal.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import type { ModelRequest } from "../model/request.ts";
import type { ModelReply } from "../model/scripted-model.ts";
import { PEOPLE, startBot } from "./bot.ts";
import type { Acting, PluginTest, PluginTestOptions, ToolCallResult } from "./types.ts";

const POLL_MS = 10;

export async function drive(plugin: Plugin, options: PluginTestOptions): Promise<PluginTest> {
  /** The model gives these, and then ends the turn. */
  let replies: ModelReply[] = [];
  let latest: ModelRequest | undefined;
  function answer(request: ModelRequest): ModelReply {
    latest = request;
    return replies.shift() ?? { text: "Done." };
  }

  await using starting = new AsyncDisposableStack();
  const { core, screen, commands, service } = await startBot({ ...options, plugins: [plugin] }, answer, starting);
  const cleanup = starting.move();
  /** There is one model to script, so turns cannot overlap. */
  const inOrder = pLimit(1);
  let conversations = 0;

  /** Each in a conversation of its own, so that an open card cannot bear on the next. */
  async function takeTurn(
    who: Acting,
    script: ModelReply[] = [],
  ): Promise<{ conversation: Conversation; request: ModelRequest }> {
    const conversation = await core.conversations.thread(String(++conversations), { host: COORDINATOR });
    replies = script;
    const message = { text: "Go on.", message: screen.nextId(), at: core.clock() };
    const refusal = await accept(core, conversation.id, invocationOf(who, conversation).person, message);
    if (refusal) throw new Error(refusal);
    return { conversation, request: await turnEnded(conversation) };
  }

  /** Gives the turn's last request, and throws if the turn as a whole failed. */
  async function turnEnded({ id }: Conversation): Promise<ModelRequest> {
    while (!(await service.isQuiet())) await sleep(POLL_MS);
    const [turn] = await core.turns.recent(id, 1);
    const outcome = turn?.trace?.outcome;
    if (outcome?.kind === "failed" || !latest) throw new Error(outcome?.notice);
    return latest;
  }

  /** What came of the call in a conversation's latest turn. */
  async function outcomeOfCall({ id }: Conversation): Promise<ToolCallResult | undefined> {
    const [turn] = await core.turns.recent(id, 1);
    const [outcome] = turn ? await new Journal(core.store).outcomesBesides(turn.id, []) : [];
    return outcome && settled(outcome.failed ? "failed" : "done", outcome.private ?? outcome.text);
  }

  function held(text: string, conversation: Conversation, buttons: Button[]): ToolCallResult {
    const press = (tone: Button["tone"], who: Acting): Promise<void> =>
      inOrder(async () => {
        const id = buttons.find((button) => button.tone === tone)?.id ?? "";
        const refusal = await commands.press(id, invocationOf(who, conversation));
        if (refusal.text) throw new Error(refusal.text);
        await turnEnded(conversation);
      });
    return {
      status: "held",
      text,
      deny: (who = {}) => press("no", who),
      approve: async (who = {}) => {
        await press("yes", who);
        return (await outcomeOfCall(conversation)) ?? settled("failed", "The approved call was not made.");
      },
    };
  }

  return {
    callTool: (name, args = {}, who = {}) =>
      inOrder(async () => {
        const shownBefore = screen.buttons.length;
        const { conversation, request } = await takeTurn(who, [{ toolCalls: [{ name, args }] }]);
        const told = request.toolResult ?? "";
        if (!request.tools.includes(name)) return settled("refused", told);
        const [card] = await core.cards.openIn(conversation.id);
        if (card) return held(card.text, conversation, screen.buttons.slice(shownBefore));
        // Arguments that do not fit the schema never get as far as the journal.
        return (await outcomeOfCall(conversation)) ?? settled("failed", told);
      }),
    async runCommand(name, values = {}, who = {}) {
      const home = await core.conversations.home(COORDINATOR);
      return (await commands.run(name.replace(/^\//, ""), values, invocationOf(who, home))).text;
    },
    prompt: (who = {}) => inOrder(async () => (await takeTurn(who)).request.system),
    tools: (who = {}) => inOrder(async () => (await takeTurn(who)).request.tools),
    close: () => cleanup.disposeAsync(),
    [Symbol.asyncDispose]: () => cleanup.disposeAsync(),
  };
}

function invocationOf({ as: tier = "owner" }: Acting, conversation: Conversation): Invocation {
  if (!Object.hasOwn(PEOPLE, tier)) throw new Error(`as is one of ${Object.keys(PEOPLE).join(", ")}.`);
  return { person: PEOPLE[tier], conversation, channel: "" };
}

function settled(status: ToolCallResult["status"], text: string): ToolCallResult {
  const notHeld = (): Promise<never> => Promise.reject(new Error(`The call was not held. It is ${status}: ${text}`));
  return { status, text, approve: notHeld, deny: notHeld };
}
