import type { CardKind } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Attempt, Turn } from "../../core/records/turn.ts";
import type { TurnTool } from "../../core/tool.ts";
import { lazy } from "../../lib/async.ts";
import { projectCommands } from "./commands.ts";
import { type Offer, PLAN, PROJECT, PUSH, TASK } from "./model.ts";
import type { Proposal } from "./plan-card.ts";
import { Records } from "./records.ts";
import type { TaskHooks } from "./task-turns.ts";
import { projectTools } from "./tools.ts";

/** Projects and their tasks. Until there is one, all that is loaded is this file, the tools' declarations and the records. */
export default function projects(core: Core): Feature<"plan" | "prompt" | "tools" | "end" | "chat" | "process"> {
  const records = new Records(core.store);
  const board = lazy(async () => new (await import("./board.ts")).Board(core, records));
  const hooks = lazy(async () => (await import("./task-turns.ts")).taskHooks(await board()));
  const manage = (): Promise<typeof import("./manage.ts")> => import("./manage.ts");
  const inTask = async ({ conversation }: Turn): Promise<TaskHooks | undefined> =>
    conversation.opener === TASK ? hooks() : undefined;
  const tools = projectTools(board, core.config.repositories);

  /** Those for managing projects cost every request some bytes, so they come with the first project. */
  async function toolsFor(attempt?: Attempt): Promise<TurnTool[]> {
    const { create, add, list, update, finish, block, review } = tools;
    if (!attempt) return Object.values(tools);
    const { id, opener } = attempt.turn.conversation;
    if (opener !== TASK) return (await records.any()) ? [create, add, list, update] : [create];
    return attempt.agent === (await records.ofTask(id))?.task.reviewer ? [review, list] : [finish, block, add, list];
  }

  const planCards: CardKind<Proposal> = {
    name: PLAN,
    answer: async (card, value, by) => (await import("./plan-card.ts")).answerPlan(await board(), card, value, by),
  };
  const pushCards: CardKind<Offer> = {
    name: PUSH,
    answer: async (card, value, by) => (await import("./delivery.ts")).answerPush(await board(), card, value, by),
  };

  return {
    name: "projects",
    tools: toolsFor,
    commands: projectCommands(board),
    cards: [planCards, pushCards],
    buttons: { [PROJECT]: async (argument, person) => (await manage()).press(await board(), argument, person) },
    inputs: {
      step: { handle: async (turn) => (await import("./steps.ts")).runStep(await board(), turn) },
      delivery: { handle: async (turn) => (await import("./delivery.ts")).deliver(await board(), turn) },
    },
    consider: async (turn, author) => (await inTask(turn))?.consider(turn, author),
    veto: async (turn) => (await inTask(turn))?.veto(turn),
    prompt: async (attempt) => (await inTask(attempt.turn))?.prompt(attempt),
    privateText: async (attempt) => (await inTask(attempt.turn))?.privateText(attempt),
    open: async (attempt, opening, run) => (await inTask(attempt.turn))?.open(attempt, opening, run) ?? opening,
    async finish(turn, outcome) {
      await (await inTask(turn))?.finish(turn, outcome);
      const [{ project: id }] = turn.inputs;
      if (id) await (await board()).reported(id, turn.id, outcome);
    },
    stopped: async (stop) => ((await records.any()) ? (await manage()).stopped(await board(), stop) : []),
    retagged: async ({ id }, tag) => (await manage()).retagged(await board(), id, tag),
    async setAside(conversation) {
      if (await records.any()) await (await manage()).setAside(await board(), conversation);
    },
    async erase(conversation) {
      if (await records.any()) await (await manage()).erase(await board(), conversation);
    },
    async tick() {
      if (await records.anyOpen(core.conversations.ours)) await (await board()).tick();
    },
  };
}
