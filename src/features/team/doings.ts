import type { Conversation } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/tool.ts";
import { unfinishedWork, type Work } from "../../core/work.ts";
import { reaches } from "../../lib/access.ts";
import { count, cut, dollars } from "../../lib/text/words.ts";

const LONGEST_TITLE = 60;
const MOST_NAMED = 5;

/** By an agent's name: what it is doing and has spent, as far as the call's person may know. */
export async function doings(core: Core<"chat" | "turns">, { person, turn }: Call): Promise<(name: string) => string> {
  const { surface, conversations } = core;
  const work = await unfinishedWork(core);
  const places = [...new Map(work.map(({ conversation }) => [conversation.id, conversation])).values()];
  const readable = surface.ownerOnly
    ? places.filter(({ id }) => conversations.isOurs(id))
    : await surface.searchable(person, places, turn.conversation);
  const open = new Set(readable.map(({ id }) => id));
  const spent = reaches(person.tier, "admin") ? await spentToday(core) : undefined;

  /** A title may have been written after reading the web. */
  function titled(title: string, each: Work): string {
    const { untrusted, onlyFrom } = "input" in each ? each.input.context : each.context;
    if (untrusted) turn.distrust(onlyFrom);
    return JSON.stringify(cut(core.secrets.redact(title), LONGEST_TITLE));
  }

  function describe(each: Work): string {
    if (each.kind === "turn" && each.turn === turn.id) return "in this turn";
    const { kind, title, host }: Conversation = each.conversation;
    const place = title ? titled(title, each) : kind === "direct" ? "this chat" : `#${host}`;
    if (each.kind === "job") return `${each.job.kind} ${titled(each.job.title, each)} in ${place}`;
    if (each.kind === "card") return `waiting for an answer in ${place}`;
    const asker = each.context.askedBy?.at(-1)?.agent;
    return `working in ${place}${asker ? `, asked by ${asker}` : ""}`;
  }

  return (name) => {
    const own = work.filter(({ agent }) => agent === name);
    const shown = own.filter(({ conversation }) => open.has(conversation.id));
    const begun = shown.filter(({ kind }) => kind !== "input");
    const parts = [
      ...begun.slice(0, MOST_NAMED).map(describe),
      begun.length > MOST_NAMED && `${begun.length - MOST_NAMED} more`,
      shown.length > begun.length && count(shown.length - begun.length, "waiting turn"),
      own.length > shown.length && (shown.length > 0 ? "busy elsewhere" : "busy"),
      own.length === 0 && "idle",
      spent && `${dollars(spent.get(name) ?? 0)} today`,
    ];
    return parts.filter(Boolean).join("; ");
  };
}

async function spentToday({ store, calendar, clock }: Core<"chat">): Promise<Map<string, number>> {
  const rows = await store.db
    .selectFrom("ledger")
    .select((row) => ["agent", row.fn.sum<number>("usd").as("usd")])
    .where("day", "=", calendar.day(clock()))
    .groupBy("agent")
    .execute();
  return new Map(rows.map(({ agent, usd }) => [agent, usd]));
}
