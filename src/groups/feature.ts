import { countOf, countUp } from "../store/counters.ts";
import { COORDINATOR } from "../team/names.ts";
import type { Group, Team } from "../team/team.ts";
import { count } from "../text/words.ts";
import type { Core } from "../turns/core.ts";
import { envelop, joinPassages, note, tag } from "../turns/envelope.ts";
import type { Consideration, Feature } from "../turns/feature.ts";
import type { Input } from "../turns/input.ts";
import { type Outcome, type Turn, wordsOf } from "../turns/turn.ts";
import { Remarks } from "./remarks.ts";
import { namedIn, pickSpeakers } from "./speakers.ts";
import { groupTools } from "./tools.ts";

const REPLIES_PER_ROUND = 8;
const ROUND_OVER = `This round ends here, after ${REPLIES_PER_ROUND} replies. Write again to carry on.`;
const FOR_OTHERS = "It was addressed to another person. Write @name to call on an agent.";
/** Characters for each token of the model's window: a backlog may fill about half of it. */
const BACKLOG_ROOM = 2;

/** Channels where several agents talk. Each reply is a turn of its own, so a crash or a Stop needs no special care. */
export function groupsFeature(core: Core, team: Team): Feature {
  const { store, outbox, inbox, sessions, calendar, clock } = core;
  const remarks = new Remarks(store);
  const tools = groupTools(core, team);
  const groupOf = ({ conversation }: Turn): Promise<Group | undefined> => team.group(conversation.host ?? "");

  async function considerMessage(turn: Turn, group: Group): Promise<Consideration | undefined> {
    const { plan, inputs } = turn;
    const members = await team.agentsOf(group.name);
    const repliedTo = await Promise.all(inputs.map(({ replyTo }) => (replyTo ? outbox.identify(replyTo) : undefined)));
    const answered = repliedTo.flatMap((post) =>
      post?.speaker && group.members.includes(post.speaker) ? post.speaker : [],
    );
    const named = [...new Set([...answered, ...namedIn(wordsOf(turn), members)])];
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

  async function considerSeat({ plan, conversation }: Turn): Promise<void> {
    const agent = plan.agent ?? "";
    const [session] = await sessions.live(conversation.id, agent);
    if ((await remarks.unread(conversation.id, agent, session?.state.heard)).length === 0) {
      plan.halt = { reason: `${agent} had answered already.`, shown: false };
    } else if ((await countOf(store, `round/${plan.trail.round}`)) >= REPLIES_PER_ROUND) {
      plan.halt = { reason: ROUND_OVER, shown: false };
      await outbox.sayOnce(`round/${plan.trail.round}`, conversation.id, { text: ROUND_OVER });
    }
  }

  async function record(turn: Turn, { answer }: Outcome): Promise<void> {
    const { plan, inputs, conversation, author } = turn;
    if (author && inputs[0].kind === "message" && (!plan.halt || plan.halt.reason === FOR_OTHERS)) {
      for (const input of inputs) await remarks.add(conversation.id, envelop(input, author, calendar), plan.agent);
    }
    if (!answer) return;
    const { untrusted, errand } = plan.trail;
    const text = tag("said", { by: plan.agent, untrusted: untrusted ? "true" : undefined }, answer);
    await remarks.add(conversation.id, { text, images: [], untrustedIn: untrusted ? errand : undefined }, plan.agent);
  }

  async function passOn(turn: Turn, group: Group, { answer }: Outcome): Promise<void> {
    const { id, plan, conversation, inputs } = turn;
    const round = (inputs[0].kind === "seat" && plan.trail.round) || String(id);
    const trail = { ...plan.trail, round };
    const seat = (agent: string, text: string, place: "first" | "last"): Promise<void> => {
      const input: Input = { kind: "seat", person: plan.person, from: group.name, agent, text, at: clock(), trail };
      return inbox.add(`seat/${id}/${agent}`, conversation.id, { ...input, verdict: plan.verdict }, place);
    };
    await countUp(store, `round/${round}`);
    for (const agent of plan.next ?? []) await seat(agent, "It is your turn to answer.", "first");
    const queued = (await inbox.waiting(conversation.id)).flatMap(({ kind, agent }) =>
      kind === "seat" ? [agent] : [],
    );
    for (const agent of namedIn(answer, await team.agentsOf(group.name))) {
      if (agent !== plan.agent && !queued.includes(agent))
        await seat(agent, `${plan.agent} passes you the word.`, "last");
    }
  }

  return {
    name: "groups",
    tools: ({ agent }) => (agent === COORDINATOR ? tools : []),
    async prompt({ turn }) {
      const group = await groupOf(turn);
      if (!group) return undefined;
      return `You sit in the group ${group.name} (${group.members.join(", ")}). Speak only for yourself, and add only what has not been said. Writing @name passes the word to that member: do so only when you need their answer, never to thank or agree.`;
    },
    async consider(turn) {
      const { plan, inputs } = turn;
      const group = await groupOf(turn);
      if (!group) return undefined;
      if (inputs[0].kind === "message") return considerMessage(turn, group);
      if (inputs[0].kind === "seat") await considerSeat(turn);
      if (!group.members.includes(plan.agent ?? "")) plan.agent = group.host;
      return undefined;
    },
    async open({ turn, agent, session, choice }, opening) {
      if (!(await groupOf(turn))) return opening;
      const unread = await remarks.unread(turn.conversation.id, agent, session.state.heard);
      let room = choice.model.contextWindow * BACKLOG_ROOM;
      const lost = unread.findLastIndex(({ text }) => {
        room -= text.length;
        return room < 0;
      });
      const gap = {
        text: lost < 0 ? "" : note(`${count(lost + 1, "earlier remark")} did not fit your context.`),
        images: [],
      };
      session.state.heard = unread.at(-1)?.id ?? session.state.heard;
      if (unread.some(({ untrustedIn }) => untrustedIn === turn.plan.trail.errand)) turn.plan.trail.untrusted = true;
      return joinPassages([gap, ...unread.slice(lost + 1), opening]);
    },
    async finish(turn, outcome) {
      const group = await groupOf(turn);
      if (!group) return;
      if (turn.inputs[0].kind === "new") return remarks.clear(turn.conversation.id);
      await record(turn, outcome);
      if (turn.plan.agent && !turn.plan.halt && outcome.kind !== "stopped") await passOn(turn, group, outcome);
    },
  };
}
