import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { COORDINATOR } from "../../config/names.ts";
import type { CommandValues, Plugin } from "../../config/plugin.ts";
import type { Conversation } from "../../core/chat/conversations.ts";
import { accept } from "../../core/inbox/intake.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import { Journal } from "../../core/records/journal.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import type { ModelRequest } from "../model/request.ts";
import type { ModelReply } from "../model/scripted-model.ts";
import { type Bot, PEOPLE, startBot } from "./bot.ts";
import type { Acting, PluginTest, PluginTestOptions, ToolCallResult } from "./types.ts";

const POLL_MS = 10;

/** Plays the model: it gives the replies that are queued, and otherwise ends the turn. */
class QueuedModel {
  readonly replies: ModelReply[] = [];
  latest: ModelRequest | undefined;

  answer(request: ModelRequest): ModelReply {
    this.latest = request;
    return this.replies.shift() ?? { text: "Done." };
  }
}

interface Parts {
  bot: Bot;
  model: QueuedModel;
  cleanup: AsyncDisposableStack;
}

export class PluginDriver implements PluginTest {
  readonly #parts: Parts;
  /** There is one model to script, so turns cannot overlap. */
  readonly #inOrder = pLimit(1);
  #conversations = 0;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async start(plugin: Plugin, options: PluginTestOptions): Promise<PluginDriver> {
    await using cleanup = new AsyncDisposableStack();
    const model = new QueuedModel();
    const bot = await startBot({ ...options, plugins: [plugin] }, (request) => model.answer(request), cleanup);
    return new PluginDriver({ bot, model, cleanup: cleanup.move() });
  }

  callTool(name: string, args: object = {}, who: Acting = {}): Promise<ToolCallResult> {
    return this.#inOrder(async () => {
      const { core, screen } = this.#parts.bot;
      const shownBefore = screen.buttons.length;
      const { conversation, request } = await this.#takeTurn(who, [{ toolCalls: [{ name, args }] }]);
      const told = request.toolResult ?? "";
      if (!request.tools.includes(name)) return settled("refused", told);
      const [card] = await core.cards.openIn(conversation.id);
      if (card) return this.#held(card.text, conversation, screen.buttons.slice(shownBefore));
      // Arguments that do not fit the schema never get as far as the journal.
      return (await this.#outcomeOfCall(conversation)) ?? settled("failed", told);
    });
  }

  async runCommand(name: string, values: CommandValues = {}, who: Acting = {}): Promise<string> {
    const { commands, core } = this.#parts.bot;
    const home = await core.conversations.home(COORDINATOR);
    return (await commands.run(name.replace(/^\//, ""), values, invocationOf(who, home))).text;
  }

  prompt(who: Acting = {}): Promise<string> {
    return this.#inOrder(async () => (await this.#takeTurn(who, [])).request.system);
  }

  tools(who: Acting = {}): Promise<string[]> {
    return this.#inOrder(async () => (await this.#takeTurn(who, [])).request.tools);
  }

  close(): Promise<void> {
    return this.#parts.cleanup.disposeAsync();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #held(text: string, conversation: Conversation, buttons: Button[]): ToolCallResult {
    const press = (tone: Button["tone"], who: Acting): Promise<void> =>
      this.#inOrder(async () => {
        const id = buttons.find((button) => button.tone === tone)?.id ?? "";
        const refusal = await this.#parts.bot.commands.press(id, invocationOf(who, conversation));
        if (refusal.text) throw new Error(refusal.text);
        await this.#turnEnded(conversation);
      });
    return {
      status: "held",
      text,
      deny: (who = {}) => press("no", who),
      approve: async (who = {}) => {
        await press("yes", who);
        return (await this.#outcomeOfCall(conversation)) ?? settled("failed", "The approved call was not made.");
      },
    };
  }

  /** Each in a conversation of its own, so that an open card cannot bear on the next. */
  async #takeTurn(who: Acting, replies: ModelReply[]): Promise<{ conversation: Conversation; request: ModelRequest }> {
    const { bot, model } = this.#parts;
    const { core, screen } = bot;
    const conversation = await core.conversations.thread(String(++this.#conversations), { host: COORDINATOR });
    model.replies.splice(0, Infinity, ...replies);
    const message = { text: "Go on.", message: screen.nextId(), at: core.clock() };
    const refusal = await accept(core, conversation.id, invocationOf(who, conversation).person, message);
    if (refusal) throw new Error(refusal);
    return { conversation, request: await this.#turnEnded(conversation) };
  }

  /** Gives the turn's last request, and throws if the turn as a whole failed. */
  async #turnEnded({ id }: Conversation): Promise<ModelRequest> {
    const { bot, model } = this.#parts;
    while (!(await bot.service.isQuiet())) await sleep(POLL_MS);
    const [turn] = await bot.core.turns.recent(id, 1);
    const outcome = turn?.trace?.outcome;
    if (outcome?.kind === "failed" || !model.latest) throw new Error(outcome?.notice);
    return model.latest;
  }

  /** What came of the call in a conversation's latest turn. */
  async #outcomeOfCall({ id }: Conversation): Promise<ToolCallResult | undefined> {
    const { store, turns } = this.#parts.bot.core;
    const [turn] = await turns.recent(id, 1);
    const [outcome] = turn ? await new Journal(store).outcomesBesides(turn.id, []) : [];
    return outcome && settled(outcome.failed ? "failed" : "done", outcome.private ?? outcome.text);
  }
}

function invocationOf({ as: tier = "owner" }: Acting, conversation: Conversation): Invocation {
  if (!Object.hasOwn(PEOPLE, tier)) throw new Error(`as is one of ${Object.keys(PEOPLE).join(", ")}.`);
  return { person: PEOPLE[tier], conversation, channel: "" };
}

function settled(status: ToolCallResult["status"], text: string): ToolCallResult {
  const notHeld = (): Promise<never> => Promise.reject(new Error(`The call was not held. It is ${status}: ${text}`));
  return { status, text, approve: notHeld, deny: notHeld };
}
