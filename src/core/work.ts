import type { Person } from "../lib/access.ts";
import { count } from "../lib/text/words.ts";
import type { Card, Cards } from "./cards.ts";
import type { Conversation, Conversations } from "./chat/conversations.ts";
import type { Inbox } from "./inbox/inbox.ts";
import type { Input, RequestContext } from "./inbox/input.ts";
import type { Job } from "./jobs/job.ts";
import type { Jobs } from "./jobs/jobs.ts";
import type { Turns } from "./records/turns.ts";

export type WorkRecords = { conversations: Conversations; cards: Cards; jobs: Jobs; inbox: Inbox; turns: Turns };

type Piece =
  | { kind: "turn"; turn: number; input: Input }
  | { kind: "input"; key: string; input: Input }
  | { kind: "job"; job: Job }
  | { kind: "card"; card: Card };

/** Something that runs, or waits to. */
export type Work = Piece & {
  id: string;
  conversation: Conversation;
  /** Whose it is. In a group that has yet to pick a speaker, the group's. */
  agent: string;
  person: Person;
  context: RequestContext;
};

const NOUNS = { turn: "running turn", input: "waiting turn", job: "background job", card: "open card" };

/** On every surface. A subagent's work is listed as its job. */
export async function unfinishedWork({ conversations, cards, jobs, inbox, turns }: WorkRecords): Promise<Work[]> {
  const work: Work[] = [];
  const places = new Map<string, Conversation | undefined>();
  async function add(id: string | number, at: string, of: Pick<Input, "agent" | "person" | "context">, piece: Piece) {
    if (!places.has(at)) places.set(at, await conversations.get(at));
    const conversation = places.get(at);
    if (!conversation || conversation.kind === "subagent") return;
    const { person, context, agent = conversation.host ?? "" } = of;
    work.push({ ...piece, id: `${piece.kind}/${id}`, conversation, agent, person, context });
  }
  // In the order in which one becomes the next, so that none slips between.
  for (const card of await cards.openIn()) await add(card.id, card.conversation, card, { kind: "card", card });
  for (const job of await jobs.unfinishedOnAnySurface()) await add(job.id, job.conversation, job, { kind: "job", job });
  for (const { key, conversation, input } of await inbox.waitingAnywhere())
    await add(key, conversation, input, { kind: "input", key, input });
  for (const { id, conversation, plan } of await turns.running()) {
    const [input] = await inbox.ofTurn(id);
    if (input) await add(id, conversation, plan ?? input, { kind: "turn", turn: id, input });
  }
  return work;
}

/** As in "1 running turn, 2 background jobs". */
export function countWork(work: Work[]): string {
  return Object.entries(NOUNS)
    .map(([kind, noun]) => ({ noun, some: work.filter((each) => each.kind === kind).length }))
    .flatMap(({ noun, some }) => (some > 0 ? count(some, noun) : []))
    .join(", ");
}
