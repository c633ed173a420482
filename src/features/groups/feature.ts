import { COORDINATOR } from "../../config/names.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { envelop, joinPassages, note, tag } from "../../core/inbox/envelope.ts";
import type { Session } from "../../core/records/sessions.ts";
import type { Turn } from "../../core/records/turn.ts";
import type { Group } from "../../core/team/member.ts";
import { isUnattended } from "../../core/tool.ts";
import { backlogOf, Remarks, type StoredRemark } from "./remarks.ts";
import { FOR_OTHERS, Rounds, roundOf } from "./rounds.ts";
import { groupTools } from "./tools.ts";

export { evaluation } from "./question.ts";

declare module "../../core/records/sessions.ts" {
  interface SessionState {
    /** The last remark that this member has read. */
    heard?: number;
  }
}

declare module "../../core/records/turn.ts" {
  interface Trace {
    heardBefore?: number;
  }
}

/** What an undo has taken from a group: a turn's remarks, and how far its member had read. */
interface Withdrawn {
  session: Session;
  remarks: StoredRemark[];
}

const WITHDRAWN = "remarks";

/** Channels where several agents talk, each in a session of its own. */
export default function groups(
  core: Core<"chat" | "turns" | "team">,
): Feature<"plan" | "prompt" | "tools" | "end" | "process"> {
  const { store, stops, sessions, calendar, team, revisions } = core;
  const remarks = new Remarks(store);
  const rounds = new Rounds(core, remarks);
  const tools = groupTools(core);
  const groupOf = ({ conversation }: Turn): Promise<Group | undefined> => team.group(conversation.host ?? "");

  async function recordMessages({ id, plan, inputs, steering, conversation, author, trace }: Turn): Promise<void> {
    const refused = plan.halt && plan.halt.reason !== FOR_OTHERS;
    if (!author || refused) return;
    // An agent that never got as far as a model has not read them.
    const knownTo = trace.choice && plan.agent;
    for (const input of [...inputs, ...steering].filter(({ kind }) => ["message", "request", "event"].includes(kind))) {
      await remarks.add(conversation.id, { ...envelop(input, author, calendar), turn: id }, knownTo);
    }
  }

  async function recordReply(turn: Turn, reply: string): Promise<void> {
    const { plan, conversation } = turn;
    const { untrusted, requestId } = plan.context;
    const text = tag("said", { by: plan.agent, untrusted: untrusted ? "true" : undefined }, reply);
    await remarks.add(
      conversation.id,
      { text, images: [], turn: turn.id, untrustedIn: untrusted ? requestId : undefined, round: roundOf(turn) },
      plan.agent,
    );
  }

  /** When only the speaker was stopped, or archived, the others go on. */
  async function roundWasStopped(turn: Turn): Promise<boolean> {
    const stop = await stops.of(turn);
    return stop !== undefined && !stop.alone;
  }

  return {
    name: "groups",
    inputs: { seat: { followsUp: true } },
    tools: (attempt) => (!attempt || (attempt.agent === COORDINATOR && !isUnattended(attempt)) ? tools : []),
    async prompt({ turn }) {
      const group = await groupOf(turn);
      if (!group) return undefined;
      return `You sit in the group ${group.name} (${group.members.join(", ")}). Speak only for yourself, and add only what has not been said. Writing @name passes the word to that member: do so only when you need their answer, never to thank or agree.`;
    },
    async consider(turn) {
      const { kind, closes } = turn.inputs[0];
      const group = await groupOf(turn);
      if (!group) return undefined;
      if (kind === "seat") return closes ? { decide: () => ({ agent: group.host }) } : undefined;
      if (kind === "message" || kind === "request") return rounds.begin(turn, group);
      return { decide: (plan) => rounds.reassign(plan, group) };
    },
    async veto(turn) {
      const group = await groupOf(turn);
      const reason = group && (await rounds.reasonToSkip(turn, group));
      return reason ? { reason, shown: false } : undefined;
    },
    async open({ turn, agent, session, choice }, opening) {
      const group = await groupOf(turn);
      if (!group) return opening;
      const { context } = turn.plan;
      const unread = await remarks.unread(turn.conversation.id, agent, session.state.heard);
      turn.trace.heardBefore ??= session.state.heard ?? 0;
      if (unread.some(({ untrustedIn }) => untrustedIn)) session.state.clean = undefined;
      session.state.heard = unread.at(-1)?.id ?? session.state.heard;
      if (unread.some(({ untrustedIn }) => untrustedIn === context.requestId)) turn.distrust();
      const order = { text: note(await rounds.describe(turn, group)), images: [] };
      return joinPassages([backlogOf(unread, choice.model.contextWindow), opening, order]);
    },
    async undone({ id, conversation, plan, trace }) {
      if (trace?.heardBefore === undefined) return [];
      const withdrawn = await remarks.withdraw(conversation, id);
      const [session] = await sessions.live(conversation, plan?.agent);
      if (!session) return [];
      await revisions.record<Withdrawn>(WITHDRAWN, () => ({ before: { session, remarks: withdrawn } }));
      // What the member read in that turn goes with it, so it reads that again.
      await sessions.save({ ...session, state: { ...session.state, heard: trace.heardBefore } }, id, []);
      return [];
    },
    async redone(undo) {
      for (const { before } of await revisions.of<Withdrawn>(undo, WITHDRAWN)) {
        const [session] = before ? await sessions.live(before.session.conversation, before.session.agent) : [];
        // After a fresh start, what was said before it stays out.
        if (!before || session?.id !== before.session.id) continue;
        await remarks.putBack(before.remarks);
        const heard = Math.max(session.state.heard ?? 0, before.session.state.heard ?? 0);
        await sessions.save({ ...session, state: { ...session.state, heard } }, undo, []);
      }
      return [];
    },
    erase: (conversation) => remarks.clear(conversation),
    async finish(turn, { answer, withdrawn }) {
      const { plan, inputs, conversation } = turn;
      const group = await groupOf(turn);
      if (!group) return;
      if (inputs[0].kind === "new") return remarks.clear(conversation.id);
      if (withdrawn) return;
      await rounds.closeIfOver(turn, group);
      await recordMessages(turn);
      if (answer) await recordReply(turn, answer);
      if (plan.agent && !plan.halt && !(await roundWasStopped(turn))) await rounds.passOn(turn, group, answer);
    },
  };
}
