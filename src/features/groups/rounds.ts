import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import { detached } from "../../core/origins.ts";
import { counterOf, type Plan, type Turn, wordsOf } from "../../core/records/turn.ts";
import type { Group } from "../../core/team/member.ts";
import type { Consideration, Decision } from "../../core/turn-hooks.ts";
import { countOf, countUp } from "../../store/counters.ts";
import { speakersQuestion } from "./question.ts";
import type { Remarks } from "./remarks.ts";
import { namedIn, pickAdvisers, pickSpeakers } from "./speakers.ts";

const REPLIES_PER_ROUND = 8;
const ROUND_OVER = `This round ends here, after ${REPLIES_PER_ROUND} replies. Write again to carry on.`;
const CLOSE = "As the host, close this round: say what was agreed and what is open. Pass the word to nobody.";

export const FOR_OTHERS = "It was addressed to another person. Write @name to call on an agent.";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    /** A member's turn to speak in a round. */
    seat: true;
  }
  interface RequestContext {
    /** Names the round. */
    round?: string;
  }
  interface Input {
    /** It is the host's seat at the end of a round. */
    closes?: boolean;
  }
}

declare module "../../core/records/turn.ts" {
  interface Plan {
    /** Who speaks after this turn's agent. */
    next?: string[];
  }
}

/** A round is named after its first turn. */
export function roundOf({ id, inputs, plan }: Turn): string {
  return (inputs[0].kind === "seat" && plan.context.round) || String(id);
}

/**
 * Who speaks in a group, and when. A message's own turn is the first reply. Each further one is a seat: a row in the
 * inbox, which outlives a crash and is dropped by Stop like any other.
 */
export class Rounds {
  readonly #core: Core<"chat" | "turns" | "team">;
  readonly #remarks: Remarks;

  constructor(core: Core<"chat" | "turns" | "team">, remarks: Remarks) {
    this.#core = core;
    this.#remarks = remarks;
  }

  /** Picks who answers a person's message, or a teammate's request. */
  async begin(turn: Turn, group: Group): Promise<Consideration> {
    const members = await this.#core.team.agentsOf(group.name);
    const named = await this.#namedIn(turn, group);
    const roles = members.map(({ name, displayName, prompt }) => ({ name, role: `${displayName}. ${prompt}` }));
    return {
      questions: named.length === 0 ? [speakersQuestion(roles)] : [],
      decide: (plan) => {
        // The message has settled a card, and goes to the agent whose card it was.
        if (plan.card) return this.reassign(plan, group);
        const pick = turn.inputs[0].kind === "request" ? pickAdvisers : pickSpeakers;
        const { speakers, pickedBy } = pick(group, named, plan.verdict.speakers);
        const [agent, ...next] = speakers;
        return { agent, next, reasons: [`**Picked to speak:** ${speakers.join(", ")}, ${pickedBy}`] };
      },
    };
  }

  /** Work for an agent that has left the group goes to the host. An archived agent's stays its own, to be refused. */
  async reassign({ agent = "" }: Readonly<Plan>, group: Group): Promise<Decision | undefined> {
    const stays = group.members.includes(agent) || (await this.#core.team.find(agent))?.archived;
    return stays ? undefined : { agent: group.host };
  }

  /** A message for another person starts no round, and a seat lapses if things have moved on while it waited. */
  async reasonToSkip(turn: Turn, group: Group): Promise<string | undefined> {
    const { inputs, plan } = turn;
    if (inputs[0].kind === "seat") return inputs[0].closes ? undefined : this.#whySeatLapsed(turn, group);
    const isForOthers = !plan.card && inputs.every(({ forOthers }) => forOthers);
    return isForOthers && (await this.#namedIn(turn, group)).length === 0 ? FOR_OTHERS : undefined;
  }

  /** Who hosts, who has spoken and who is next, for the member whose turn it is. */
  async describe(turn: Turn, group: Group): Promise<string> {
    const { plan, conversation } = turn;
    const round = roundOf(turn);
    const spoken = await this.#remarks.speakersIn(conversation.id, round);
    const seats = (await this.#core.inbox.waiting(conversation.id)).filter(
      ({ kind, context }) => kind === "seat" && context.round === round,
    );
    const next = [
      ...(plan.next ?? []),
      ...seats.map(({ agent }) => agent),
      ...(awaitsClosing(turn, group) ? [group.host] : []),
    ];
    return `Host: ${group.host}. Spoken in this round: ${spoken.join(", ") || "nobody"}. After you: ${next.join(", ") || "nobody"}.`;
  }

  /** When a seat has lapsed on the limit, the host gets one more. */
  async closeIfOver(turn: Turn, group: Group): Promise<void> {
    const { plan, conversation } = turn;
    if (plan.halt?.reason !== ROUND_OVER) return;
    await this.#core.outbox.sayOnce(`round/${roundOf(turn)}`, conversation.id, { text: ROUND_OVER });
    await this.#seatHost(turn, group, `The round has reached its limit. ${CLOSE}`);
  }

  /** Counts a reply, and seats those whom the message picked and those whom the reply names. */
  async passOn(turn: Turn, group: Group, reply: string): Promise<void> {
    const { store, inbox } = this.#core;
    const { id, plan, conversation, inputs } = turn;
    if (inputs[0].closes) return;
    const seat = (agent: string, text: string, place: "first" | "last"): Promise<void> =>
      inbox.add(`seat/${id}/${agent}`, conversation.id, this.#seat(turn, group, agent, text), place);

    await countUp(store, counterOf(roundOf(turn)));
    for (const agent of plan.next ?? []) await seat(agent, "It is your turn to answer.", "first");
    if (awaitsClosing(turn, group)) {
      const text = `${CLOSE} Your reply alone goes back to ${inputs[0].from}, so make it stand by itself.`;
      await this.#seatHost(turn, group, text);
    }
    const seats = (await inbox.waiting(conversation.id)).filter(({ kind }) => kind === "seat");
    const served = [plan.agent, ...seats.map(({ agent }) => agent)];
    for (const agent of namedIn(reply, await this.#core.team.agentsOf(group.name))) {
      if (!served.includes(agent)) await seat(agent, `${plan.agent} passes you the word.`, "last");
    }
  }

  /** A round has one closing seat. Only that one answers whoever asked the group. */
  #seatHost(turn: Turn, group: Group, text: string): Promise<void> {
    const seat = this.#seat(turn, group, group.host, text);
    const closing = {
      ...seat,
      closes: true,
      answersFor: turn.id,
      context: { ...turn.plan.context, round: roundOf(turn) },
    };
    return this.#core.inbox.add(`close/${roundOf(turn)}`, turn.conversation.id, closing, "after all");
  }

  #seat(turn: Turn, group: Group, agent: string, text: string): Input {
    const { person, verdict } = turn.plan;
    const context = { ...detached(turn.plan.context), round: roundOf(turn) };
    return { kind: "seat", person, from: group.name, agent, text, at: this.#core.clock(), context, verdict };
  }

  async #whySeatLapsed({ plan, conversation }: Turn, group: Group): Promise<string | undefined> {
    const { store, sessions } = this.#core;
    const agent = plan.agent ?? "";
    if (!group.members.includes(agent)) return `${agent} had left the group.`;
    const [session] = await sessions.live(conversation.id, agent);
    const unread = await this.#remarks.unread(conversation.id, agent, session?.state.heard);
    if (unread.length === 0) return `${agent} had answered already.`;
    const replies = await countOf(store, counterOf(plan.context.round ?? ""));
    return replies >= REPLIES_PER_ROUND ? ROUND_OVER : undefined;
  }

  /** The members whom the messages reply to or name. */
  async #namedIn(turn: Turn, group: Group): Promise<string[]> {
    const messages = turn.inputs.flatMap(({ replyTo }) => replyTo ?? []);
    const posts = await Promise.all(messages.map((message) => this.#core.outbox.identify(message)));
    const repliedTo = posts.flatMap((post) => post?.speaker ?? []).filter((name) => group.members.includes(name));
    return [...new Set([...repliedTo, ...namedIn(wordsOf(turn), await this.#core.team.agentsOf(group.name))])];
  }
}

/** A teammate has asked, and waits for the host's conclusion. */
function awaitsClosing({ inputs, plan }: Turn, group: Group): boolean {
  return inputs[0].kind === "request" && plan.agent !== group.host;
}
