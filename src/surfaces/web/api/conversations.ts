import type { Conversation } from "../../../core/chat/conversations.ts";
import type { Core } from "../../../core/core.ts";
import type { Input } from "../../../core/inbox/input.ts";
import { unpack } from "../../../core/outbox/courier.ts";
import type { Page } from "../../../core/outbox/outbox.ts";
import { bundleOfTurn } from "../../../core/records/turn.ts";
import type { StoredTurn } from "../../../core/records/turns.ts";
import { chatFilesIn, receivedLinks } from "./message-files.ts";
import { placeOf, type Viewer } from "./viewer.ts";
import type { ConversationList, ConversationView, Exchange, Message } from "./views.ts";

const TURNS_A_PAGE = 30;
/** How many turns back a page looks for the last post of the page before. */
const OVERLAP = 20;
const MOST_POSTS = 500;
const SHOWN_INPUTS = ["message", "request", "event", "schedule"];

export async function conversationList(viewer: Viewer): Promise<ConversationList> {
  const rows = await viewer.app.core.store.db
    .selectFrom("conversations")
    .innerJoin("turns", (join) =>
      join.on("turns.id", "=", (row) =>
        row
          .selectFrom("turns as own")
          .select((own) => own.fn.max("own.id").as("id"))
          .whereRef("own.conversation", "=", "conversations.id"),
      ),
    )
    .select(["conversations.id", "turns.ended_at"])
    .execute();
  const ends = new Map(rows.map(({ id, ended_at }) => [id, ended_at]));
  const recency = ({ at = 0, isBusy }: ConversationList[number]): number => (isBusy ? Number.MAX_SAFE_INTEGER : at);
  return [...(await viewer.conversations()).values()]
    .filter(({ kind }) => kind !== "board")
    .map((each) => ({
      ...placeOf(each),
      host: each.host,
      at: ends.get(each.id) ?? undefined,
      isBusy: ends.get(each.id) === null,
    }))
    .sort((a, b) => recency(b) - recency(a));
}

/** The newest turns, or those before one, each with what was said in it. */
export async function conversationView(
  core: Core,
  conversation: Conversation,
  before?: number,
  length = TURNS_A_PAGE,
): Promise<ConversationView> {
  const { id, host } = conversation;
  const recent = await core.turns.recent(id, length + OVERLAP, before);
  const [turns, older] = [recent.slice(0, length).reverse(), recent.slice(length)];
  const filesOf = await chatFilesIn(core, id);
  const said = (inputs: Input[], turn?: number): Message[] =>
    inputs
      .filter(({ kind }) => SHOWN_INPUTS.includes(kind))
      .map((input, index) => {
        const { from, person, text, at, message } = input;
        const uploads = filesOf(message);
        const files = turn && uploads.length === 0 ? receivedLinks(id, turn, input) : uploads;
        return { key: message ?? `${turn ?? "waiting"}/${index}`, author: from ?? person.name, text, at, files };
      });

  const exchanges: Exchange[] = [{ messages: [] }];
  for (const turn of turns) {
    const isTrimmed = turn.endedAt !== null && !turn.trace;
    const messages = isTrimmed ? await remembered(core, turn.id) : said(await core.inbox.ofTurn(turn.id), turn.id);
    exchanges.push({ turn: summaryOf(turn), messages });
  }
  const upTo = before === undefined ? Number.MAX_SAFE_INTEGER : await lastPostOf(core, recent);
  const rows = await postsBetween(core, id, await lastPostOf(core, older), upTo);
  let [current] = exchanges;
  for (const row of rows) {
    const { key, speaker, post, message, card, file } = row;
    const { text, buttons }: Page = JSON.parse(post ?? "{}");
    const agent = speaker ? await core.team.agent(speaker).catch(() => undefined) : undefined;
    const author = agent?.displayName ?? speaker ?? undefined;
    const whole = card ? wholeCallIn(file) : undefined;
    current = exchangeOf(row, exchanges) ?? current;
    current?.messages.push({ key, author, agent: speaker ?? undefined, text, whole, buttons, files: filesOf(message) });
  }
  if (before === undefined) exchanges.push({ messages: said(await core.inbox.waiting(id)) });
  return {
    ...placeOf(conversation),
    host,
    exchanges: exchanges.filter(({ turn, messages }) => turn || messages.length > 0),
    earlier: older.length > 0 ? turns[0]?.id : undefined,
  };
}

/** A post's bundle names its turn, or the message that it is about. Any other post follows the one before it. */
function exchangeOf({ bundle, card }: { bundle: string; card: string | null }, all: Exchange[]): Exchange | undefined {
  const named = card ? JSON.parse(card).turn : /^\w+\/(\d+)(\/|$|-\d+-\d+$)/.exec(bundle)?.[1];
  return all.find(({ turn, messages }) => turn?.id === Number(named) || messages.some(({ key }) => key === named));
}

/** A call that is too long for its card is in the card's file. */
export function wholeCallIn(file: string | null): string | undefined {
  const bytes = unpack(file)?.bytes;
  return bytes && new TextDecoder().decode(bytes);
}

function summaryOf({ id, endedAt, trace }: StoredTurn): Exchange["turn"] {
  const state = endedAt === null ? "running" : trace?.undone ? "undone" : (trace?.outcome?.kind ?? "answered");
  return { id, state, tools: trace?.tools.length ?? 0, usd: trace?.spend.usd, ms: trace?.ms.total };
}

async function lastPostOf({ store }: Core, turns: StoredTurn[]): Promise<number> {
  if (turns.length === 0) return 0;
  const bundles = turns.map(({ id }) => bundleOfTurn(id));
  const rows = await store.db.selectFrom("outbox").select("id").where("bundle", "in", bundles).execute();
  return Math.max(0, ...rows.map(({ id }) => id));
}

async function postsBetween({ store }: Core, conversation: string, after: number, upTo: number) {
  const rows = await store.db
    .selectFrom("outbox")
    .leftJoin("cards", (join) =>
      join.on("cards.id", "=", (row) => row.fn<string>("substr", ["bundle", row.lit("card/".length + 1)])),
    )
    .select(["key", "speaker", "post", "message", "bundle", "card", "file"])
    .where("outbox.conversation", "=", conversation)
    .where("post", "is not", null)
    .where("outbox.id", ">", after)
    .where("outbox.id", "<=", upTo)
    .orderBy("outbox.id", "desc")
    .limit(MOST_POSTS)
    .execute();
  return rows.reverse();
}

/** Once a turn's inputs and posts are trimmed, the search index still has their words. */
async function remembered({ store }: Core, turn: number): Promise<Message[]> {
  const rows = await store.db
    .selectFrom("history")
    .selectAll()
    .where("turn", "=", turn)
    .where("text", "!=", "")
    .orderBy("id")
    .execute();
  return rows.map(({ id, speaker, text, at }) => ({
    key: `history/${id}`,
    author: speaker,
    text,
    at,
    files: [],
  }));
}
