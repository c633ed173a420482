import type { Core } from "../../core/core.ts";
import type { Consideration, Decision } from "../../core/feature.ts";
import type { Input } from "../../core/inbox/input.ts";
import { type Plan, type Turn, wordsOf } from "../../core/records/turn.ts";
import type { Group } from "../../core/team/member.ts";
import type { Team } from "../../core/team/team.ts";
import { countOf, countUp } from "../../store/counters.ts";
import { speakersQuestion } from "./question.ts";
import type { Remarks } from "./remarks.ts";
import { namedIn, pickSpeakers } from "./speakers.ts";

const REPLIES_PER_ROUND = 8;
const ROUND_OVER = `This round ends here, after ${REPLIES_PER_ROUND} replies. Write again to carry on.`;

export const FOR_OTHERS = "It was addressed to another person. Write @name to call on an agent.";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    /** A member's turn to speak in a round. */
    seat: true;
  }
  interface Trail {
    /** Names the round. */
    round?: string;
  }
}

declare module "../../core/records/turn.ts" {
  interface Plan {
    /** Who speaks after this turn's agent. */
    next?: string[];
  }
}

/**
 * Who speaks in a group, and when. A message's own turn is the first reply. Each further one is a seat: a row in the
 * inbox, which outlives a crash and is dropped by Stop like any other.
 */
export class Rounds {
  readonly #core: Core;
  readonly #team: Team;
  readonly #remarks: Remarks;

  constructor(core: Core, remarks: Remarks) {
    this.#core = core;
    this.#team = core.team;
    this.#remarks = remarks;
  }

  /** Picks who answers a person's message. */
  async begin(turn: Turn, group: Group): Promise<Consideration> {
    const members = await this.#team.agentsOf(group.name);
    const named = await this.#namedIn(turn, group);
    const roles = members.map(({ name, displayName, prompt }) => ({ name, role: `${displayName}. ${prompt}` }));
    return {
      questions: named.length === 0 ? [speakersQuestion(roles)] : [],
      decide: (plan) => {
        // The message has settled a card, and goes to the agent whose card it was.
        if (plan.card) return this.reassign(plan, group);
        const { speakers, pickedBy } = pickSpeakers(group, named, plan.verdict.speakers);
        const [agent, ...next] = speakers;
        return { agent, next, reasons: [`**Picked to speak:** ${speakers.join(", ")}, ${pickedBy}`] };
      },
    };
  }

  /** Work for an agent that has left the group goes to the host. An archived agent's stays its own, to be refused. */
  async reassign({ agent = "" }: Readonly<Plan>, group: Group): Promise<Decision | undefined> {
    const stays = group.members.includes(agent) || (await this.#team.find(agent))?.archived;
    return stays ? undefined : { agent: group.host };
  }

  /** A message for another person starts no round, and a seat lapses if things have moved on while it waited. */
  async reasonToSkip(turn: Turn, group: Group): Promise<string | undefined> {
    const { inputs, plan } = turn;
    if (inputs[0].kind === "seat") return this.#whySeatLapsed(turn, group);
    const isForOthers = !plan.card && inputs.every(({ forOthers }) => forOthers);
    return isForOthers && (await this.#namedIn(turn, group)).length === 0 ? FOR_OTHERS : undefined;
  }

  async sayIfOver({ plan, conversation }: Turn): Promise<void> {
    if (plan.halt?.reason !== ROUND_OVER) return;
    await this.#core.outbox.sayOnce(`round/${plan.trail.round}`, conversation.id, { text: ROUND_OVER });
  }

  /** Counts a reply, and seats those whom the message picked and those whom the reply names. */
  async passOn(turn: Turn, group: Group, reply: string): Promise<void> {
    const { store, inbox, clock } = this.#core;
    const { id, plan, conversation, inputs } = turn;
    const { person, verdict } = plan;
    const round = inputs[0].kind === "seat" ? plan.trail.round : String(id);
    const trail = { ...plan.trail, round };
    const seat = (agent: string, text: string, place: "first" | "last"): Promise<void> => {
      const input: Input = { kind: "seat", person, from: group.name, agent, text, at: clock(), trail, verdict };
      return inbox.add(`seat/${id}/${agent}`, conversation.id, input, place);
    };

    await countUp(store, `round/${round}`);
    for (const agent of plan.next ?? []) await seat(agent, "It is your turn to answer.", "first");
    const seats = (await inbox.waiting(conversation.id)).filter(({ kind }) => kind === "seat");
    const served = [plan.agent, ...seats.map(({ agent }) => agent)];
    for (const agent of namedIn(reply, await this.#team.agentsOf(group.name))) {
      if (!served.includes(agent)) await seat(agent, `${plan.agent} passes you the word.`, "last");
    }
  }

  async #whySeatLapsed({ plan, conversation }: Turn, group: Group): Promise<string | undefined> {
    const { store, sessions } = this.#core;
    const agent = plan.agent ?? "";
    if (!group.members.includes(agent)) return `${agent} had left the group.`;
    const [session] = await sessions.live(conversation.id, agent);
    const unread = await this.#remarks.unread(conversation.id, agent, session?.state.heard);
    if (unread.length === 0) return `${agent} had answered already.`;
    const replies = await countOf(store, `round/${plan.trail.round}`);
    return replies >= REPLIES_PER_ROUND ? ROUND_OVER : undefined;
  }

  /** The members whom the messages reply to or name. */
  async #namedIn(turn: Turn, group: Group): Promise<string[]> {
    const messages = turn.inputs.flatMap(({ replyTo }) => replyTo ?? []);
    const posts = await Promise.all(messages.map((message) => this.#core.outbox.identify(message)));
    const repliedTo = posts.flatMap((post) => post?.speaker ?? []).filter((name) => group.members.includes(name));
    return [...new Set([...repliedTo, ...namedIn(wordsOf(turn), await this.#team.agentsOf(group.name))])];
  }
}
