import type { Command } from "../../config/plugin.ts";
import { RENEW } from "../../core/allowance.ts";
import { conversationOf } from "../../core/commands.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { newContext } from "../../core/inbox/input.ts";
import type { Job } from "../../core/jobs/job.ts";
import type { Session } from "../../core/records/sessions.ts";
import type { Turn } from "../../core/records/turn.ts";
import { type Stoppage, stopBy } from "../../core/stops.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { billingOf } from "../../core/turn/billing.ts";
import type { InputKind } from "../../core/turn-hooks.ts";
import { countWork } from "../../core/work.ts";
import { explain } from "../../lib/problem.ts";
import { code } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";
import { inShort } from "../../lib/time.ts";
import { continuing } from "./continuing.ts";
import { renewing } from "./renewing.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    compact: true;
  }
}

const HOW_TO_STOP = "/roundtable stop ends those of the conversation that it is typed in.";

/** Stop, Continue, the list of jobs, new and compact. */
export default function control(core: Core<"chat" | "turns" | "models">): Feature<"plan" | "end" | "chat"> {
  const { inbox, turns, sessions, cards, engine, chooser, stops, clock } = core;

  /** Through the inbox, so that it happens between turns and in the order that people asked. */
  async function enqueue(kind: "new" | "compact", invocation: Invocation): Promise<void> {
    const key = `${kind}/${crypto.randomUUID()}`;
    const input = { kind, person: invocation.person, text: "", at: clock(), context: newContext(key, clock()) };
    await inbox.add(key, conversationOf(invocation).id, input);
  }

  async function compact(turn: Turn, session: Session): Promise<string> {
    const transcript = await sessions.transcript(session, turn.id);
    const { first } = await chooser.choose(turn, session);
    try {
      const request = { transcript, model: first.model.ref, signal: turn.signal };
      const before = await engine.compact(request, billingOf(turn, "compaction", session.agent));
      session.state.contextUse = undefined;
      await turn.commit(() => sessions.save(session, turn.id, transcript.unsaved()));
      return `Compacted ${session.agent}'s conversation, which was ${count(before, "token")}.`;
    } catch (error) {
      turn.signal.throwIfAborted();
      return `${session.agent}'s conversation was left as it is: ${explain(error)}`;
    }
  }

  async function compactAll(turn: Turn): Promise<string> {
    const lines: string[] = [];
    for (const session of await sessions.live(turn.conversation.id)) lines.push(await compact(turn, session));
    return lines.join("\n") || "There is nothing to compact yet.";
  }

  function startAfresh({ conversation: { id }, commit }: Turn): Promise<string> {
    return commit(async () => {
      for (const card of await cards.openIn(id)) await cards.cancel(card, "Cancelled: a new conversation began.");
      await sessions.retire(id, clock());
      return "A new conversation starts here. The old transcript is kept.";
    });
  }

  return {
    name: "control",
    ...continuing(core),
    inputs: { new: saying(startAfresh), compact: saying(compactAll) },
    buttons: {
      [RENEW]: renewing(core),
      async stop(turnId, person) {
        const turn = (await turns.running()).find(({ id }) => String(id) === turnId);
        if (!turn) return "That turn has ended already.";
        const stop = stopBy(person, turn.conversation);
        if (stop.only && stop.only !== turn.person) return "You may only stop your own work.";
        const stoppage = await stops.stop(stop);
        const { own, onward, more } = stoppage;
        // The turn's own notice says that it was stopped.
        const endedMore = own.some(({ kind }) => kind !== "turn") || onward.length + more.length > 0;
        return endedMore ? describeStop(stoppage) : undefined;
      },
    },
    commands: [
      {
        name: "roundtable stop",
        description: "Stop this conversation's turn, queue and jobs, and what it has handed on",
        tier: "member",
        async run(_, invocation) {
          const stop = stopBy(invocation.person, conversationOf(invocation).id);
          const stoppage = await stops.stop({ ...stop, background: true });
          const isIdle = stoppage.own.length + stoppage.onward.length + stoppage.more.length === 0;
          return isIdle ? `Nothing${stop.only ? " of yours" : ""} is running here.` : describeStop(stoppage);
        },
      },
      jobsCommand(core),
      {
        name: "roundtable new",
        description: "Start a fresh conversation here and keep the old transcript",
        tier: "admin",
        async run(_, invocation) {
          await enqueue("new", invocation);
          return "Your next message begins a fresh conversation.";
        },
      },
      {
        name: "roundtable compact",
        description: "Summarise the older part of this conversation",
        tier: "admin",
        async run(_, invocation) {
          await enqueue("compact", invocation);
          return "Compacting, after any turn that is running.";
        },
      },
    ],
  };
}

function saying(work: (turn: Turn) => Promise<string>): InputKind {
  return { handle: async (turn) => ({ kind: "answered", answer: "", notice: await work(turn) }) };
}

function describeStop({ own, onward, more }: Stoppage): string {
  const dropped = own.flatMap((work) => (work.kind === "input" ? work.input : []));
  const messages = dropped.filter(({ kind }) => kind === "message").length;
  const others = dropped.length - messages;
  const jobs = own.filter(({ kind }) => kind === "job").length;
  return [
    "Stopped.",
    messages > 0 && `Dropped ${count(messages, "waiting message")}: send again what still matters.`,
    others > 0 && `Dropped ${count(others, "waiting turn")}.`,
    jobs > 0 && `Ended ${count(jobs, "background job")}.`,
    onward.length > 0 && `Ended what was started from here: ${countWork(onward)}.`,
    ...more,
  ]
    .filter(Boolean)
    .join(" ");
}

function jobsCommand({ jobs, clock }: Core<"turns">): Command<Invocation> {
  const describe = ({ id, kind, title, agent, state, at }: Job): string =>
    `- ${kind} ${id.slice(0, 8)} for ${agent}, ${state} for ${inShort(clock() - at)}: ${code(title)}`;
  return {
    name: "roundtable jobs",
    description: "List the background commands and research",
    tier: "member",
    async run(_, { person, conversation }) {
      // A title may be as private as the place where it was asked for.
      const shown = (await jobs.unfinished()).filter(
        (job) => job.person.id === person.id || [job.conversation, job.thread].includes(conversation?.id ?? ""),
      );
      if (shown.length === 0) return "No job is running here, and none of yours anywhere else.";
      return [...shown.map(describe), HOW_TO_STOP].join("\n");
    },
  };
}
