import type { Core } from "../../core/core.ts";
import type { Consideration } from "../../core/feature.ts";
import type { Input } from "../../core/inbox/input.ts";
import { type Turn, wordsOf } from "../../core/records/turn.ts";
import type { Group } from "../../core/team/member.ts";
import type { Team } from "../../core/team/team.ts";
import { countOf, countUp } from "../../store/counters.ts";
import type { Remarks } from "./remarks.ts";
import { namedIn, pickSpeakers } from "./speakers.ts";

const REPLIES_PER_ROUND = 8;
const ROUND_OVER = `This round ends here, after ${REPLIES_PER_ROUND} replies. Write again to carry on.`;

export const FOR_OTHERS = "It was addressed to another person. Write @name to call on an agent.";

/**
 * Who speaks in a group, and when. A message's own turn is the first reply. Each further one is a seat: a row in the
 * inbox, which outlives a crash and is dropped by Stop like any other.
 */
export class Rounds {
  readonly #core: Core;
  readonly #team: Team;
  readonly #remarks: Remarks;

  constructor(core: Core, team: Team, remarks: Remarks) {
    this.#core = core;
    this.#team = team;
    this.#remarks = remarks;
  }

  /** Picks who answers a person's message. */
  async begin(turn: Turn, group: Group): Promise<Consideration | undefined> {
    const { plan, inputs } = turn;
    const members = await this.#team.agentsOf(group.name);
    const named = [...new Set([...(await this.#repliedTo(inputs, group)), ...namedIn(wordsOf(turn), members)])];
    if (named.length === 0 && inputs.every(({ forOthers }) => forOthers)) {
      plan.halt = { reason: FOR_OTHERS, shown: false };
      return undefined;
    }
    const speakers = members.map(({ name, displayName, prompt }) => ({ name, role: `${displayName}. ${prompt}` }));
    return {
      questions: named.length === 0 ? { speakers } : {},
      async decide(verdict) {
        // The message has settled a card, and goes to the agent whose card it was.
        if (plan.agent) return;
        const picked = pickSpeakers(group, named, verdict.speakers);
        [plan.agent, ...plan.next] = picked.speakers;
        plan.pickedBy = picked.pickedBy;
      },
    };
  }

  /** Halts a seat's turn if things have moved on while it waited. */
  async checkSeat(turn: Turn, group: Group): Promise<void> {
    const { outbox } = this.#core;
    const { plan, conversation } = turn;
    const reason = await this.#reasonToSkip(turn, group);
    if (reason) plan.halt = { reason, shown: false };
    if (reason === ROUND_OVER) await outbox.sayOnce(`round/${plan.trail.round}`, conversation.id, { text: reason });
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

  async #reasonToSkip({ plan, conversation }: Turn, group: Group): Promise<string | undefined> {
    const { store, sessions } = this.#core;
    const agent = plan.agent ?? "";
    if (!group.members.includes(agent)) return `${agent} had left the group.`;
    const [session] = await sessions.live(conversation.id, agent);
    const unread = await this.#remarks.unread(conversation.id, agent, session?.state.heard);
    if (unread.length === 0) return `${agent} had answered already.`;
    const replies = await countOf(store, `round/${plan.trail.round}`);
    return replies >= REPLIES_PER_ROUND ? ROUND_OVER : undefined;
  }

  async #repliedTo(inputs: Input[], group: Group): Promise<string[]> {
    const messages = inputs.flatMap(({ replyTo }) => replyTo ?? []);
    const posts = await Promise.all(messages.map((message) => this.#core.outbox.identify(message)));
    return posts.flatMap((post) => post?.speaker ?? []).filter((speaker) => group.members.includes(speaker));
  }
}
