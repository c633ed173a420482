import type { SelectQueryBuilder } from "kysely";
import type { Person, Speaker } from "../lib/access.ts";
import { plain } from "../lib/text/fence.ts";
import { type Clock, DAY } from "../lib/time.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import type { Inbox } from "./inbox/inbox.ts";
import { type Input, isFromGuest, needsPing, type RequestContext } from "./inbox/input.ts";
import { leaveNote } from "./notes.ts";
import type { Button, FileToSend, Outbox } from "./outbox/outbox.ts";
import type { Plan, Turn } from "./records/turn.ts";
import type { Scope } from "./scope/scope.ts";

/** A post with buttons that waits for a person. It is stored, so it outlives restarts. */
export interface Card<Data = unknown> {
  id: string;
  /** Also the action of its buttons. */
  kind: string;
  conversation: string;
  agent?: string;
  /** The turn that raised it. */
  turn?: number;
  /** Whose turn raised it. */
  person: Person;
  context: RequestContext;
  text: string;
  openedAt: number;
  /** How many days it stays open, if more than one. */
  days?: number;
  settledAt?: number;
  /** It takes "yes" or "no", in words too. This is what a yes would do, for the judge. */
  goAhead?: string;
  data: Data;
}

/** Returns what only the person who pressed is told. */
export type ButtonHandler = (argument: string, person: Speaker) => Promise<string | undefined>;

export type CardChoice = Omit<Button, "id"> & { value: string };

interface NewCard<Data> extends Pick<Card<Data>, "kind" | "text" | "data" | "goAhead"> {
  choices: CardChoice[];
  /** Small print that goes when the card is settled. */
  hint?: string;
  file?: FileToSend;
}

/** The turn that raises a card, or what stands in for one. */
interface Raiser {
  id?: number;
  conversation: { id: string; scope: Scope };
  plan: Pick<Plan, "agent" | "person" | "context">;
}

/** What an answer does to its card. */
export interface Settlement {
  /** Shown on the card. */
  outcome: string;
  /** The answer is a go-ahead, so the turn that follows works for the person whose card it was. */
  approves?: boolean;
  /** After a button, the agent reads this in a turn of its own. Without it, no turn follows. */
  told?: string;
  /** What the agent learns of it: with typed words, or after a button in whatever turn it takes next. */
  note?: string;
  /** Added to the context of the work that follows from the answer. */
  context?: Partial<RequestContext>;
}

export interface CardKind<Data = unknown> {
  /** Also the action of its buttons. */
  name: string;
  /**
   * For a button and for typed words alike, in a transaction in which the card is open and stays so, and only for
   * someone who may answer it. A text refuses the answer, and says why.
   */
  answer(card: Card<Data>, value: string, by: Speaker, how: "pressed" | "typed"): Promise<Settlement | string>;
}

type Parts = { store: Store; inbox: Inbox; outbox: Outbox; clock: Clock };

/** The longest text that fits one message together with the line that settles it. */
export const CARD_TEXT = 1500;
const UNATTENDED_DAYS = 7;
const PRESSED_BY_OWNER = "The owner pressed the button in this person's place.";

export const APPROVE_OR_DENY: CardChoice[] = [
  { label: "Approve", value: "yes", tone: "yes" },
  { label: "Deny", value: "no", tone: "no" },
];

export function goAheadHint({ unattended }: Scope): string {
  return `Press a button or answer in words. This card is open for ${lifetime(unattended && UNATTENDED_DAYS)}.`;
}

function lifetime(days: number | false | undefined): string {
  return days ? `${days} days` : "24 hours";
}

function expiryOf({ openedAt, days = 1 }: Card): number {
  return openedAt + days * DAY;
}

export function mayAnswer(card: Card, person: Speaker): boolean {
  // Someone who has lost their access may still have a card from before.
  if (person.tier === "guest" && !isFromGuest(card)) return false;
  return person.tier === "owner" || person.id === card.person.id;
}

export function notYours(card: Card): string {
  return `No: only ${plain(card.person.name)} or the owner may answer that card.`;
}

export function bundleOf({ id }: Pick<Card, "id">): string {
  return `card/${id}`;
}

/** Whether a request began with the press of a card's button. */
export function isAfterPress(requestId: string): boolean {
  return requestId.startsWith(bundleOf({ id: "" }));
}

export class Cards {
  readonly #parts: Parts;
  readonly #kinds = new Map<string, CardKind>();
  readonly #openAtPlanning = new WeakMap<Turn, Card[]>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  define(kind: CardKind): void {
    this.#kinds.set(kind.name, kind);
  }

  /** Call it inside one of the turn's commits. */
  async open<Data>(turn: Raiser, { choices, hint, file, ...fields }: NewCard<Data>): Promise<void> {
    const { store, outbox, clock } = this.#parts;
    const { agent, person, context } = turn.plan;
    const { id: conversation, scope } = turn.conversation;
    const { kind, text } = fields;
    const [id, openedAt] = [crypto.randomUUID(), clock()];
    const days = scope.unattended ? UNATTENDED_DAYS : undefined;
    const card: Card<Data> = { id, ...fields, conversation, agent, turn: turn.id, person, context, openedAt, days };
    await store.db
      .insertInto("cards")
      .values({ id, conversation, card: JSON.stringify(card), expires_at: expiryOf(card) })
      .execute();
    const buttons = choices.map(({ value, ...button }) => ({ ...button, id: `${kind}:${id}:${value}` }));
    const ping = scope.unattended || needsPing(context, openedAt) ? person.id : undefined;
    await outbox.say(bundleOf(card), conversation, {
      speaker: agent,
      text,
      footer: hint,
      buttons,
      file,
      ping,
      untrusted: isFromGuest(card),
    });
  }

  /** Closes the card and shows `outcome` on it. Of several who try at once, exactly one gets true. */
  settle(card: Card, outcome: string): Promise<boolean> {
    const { store, clock } = this.#parts;
    return store.exclusively(bundleOf(card), async () => {
      const { numUpdatedRows } = await store.db
        .updateTable("cards")
        .set({ outcome, card: JSON.stringify({ ...card, settledAt: clock() }) })
        .where("id", "=", card.id)
        .where("outcome", "is", null)
        .executeTakeFirstOrThrow();
      if (numUpdatedRows === 0n) return false;
      await this.#show(card, outcome);
      return true;
    });
  }

  /** Closes a card that nobody answered. A turn without a model then tells its agent, and whoever waits on that agent. */
  cancel(card: Card, outcome: string): Promise<void> {
    const { store, inbox, clock } = this.#parts;
    const { conversation, person, agent, context } = card;
    return store.transaction(async () => {
      if (!(await this.settle(card, outcome)) || !agent) return;
      const lapse: Input = { kind: "lapse", person, agent, context, at: clock(), text: `${outcome}\n${card.text}` };
      await inbox.add(bundleOf(card), conversation, lapse);
    });
  }

  /** Changes the small print of a card, if it is still open. */
  rehint(card: Card, hint: string): Promise<void> {
    const { store, outbox } = this.#parts;
    return store.exclusively(bundleOf(card), async () => {
      if ((await this.get(card.id))?.outcome !== null) return;
      await outbox.stamp(bundleOf(card), card.conversation, hint, "its own");
    });
  }

  /** Adds a line to what a settled card says. Call it inside a transaction. */
  async amend(id: string, line: string): Promise<void> {
    const found = await this.get(id);
    if (!found?.outcome) return;
    const outcome = `${found.outcome}\n${line}`;
    await this.#parts.store.db.updateTable("cards").set({ outcome }).where("id", "=", id).execute();
    await this.#show(found.card, outcome);
  }

  async anySettledSince(conversation: string, moment: number): Promise<boolean> {
    const rows = await this.#parts.store.db
      .selectFrom("cards")
      .select("card")
      .where("conversation", "=", conversation)
      .where("outcome", "is not", null)
      .where("expires_at", ">", moment)
      .execute();
    return rows.some((row) => ((JSON.parse(row.card) as Card).settledAt ?? 0) > moment);
  }

  async expire(): Promise<void> {
    const overdue = await this.#open().where("expires_at", "<=", this.#parts.clock()).execute();
    for (const row of overdue) {
      const card: Card = JSON.parse(row.card);
      await this.cancel(card, `⌛ This card expired after ${lifetime(card.days)}, and nothing was done.`);
    }
  }

  async get<Data>(id: string): Promise<{ card: Card<Data>; outcome: string | null } | undefined> {
    const row = await this.#parts.store.db.selectFrom("cards").selectAll().where("id", "=", id).executeTakeFirst();
    return row && { card: JSON.parse(row.card), outcome: row.outcome };
  }

  /** Of one conversation, or of all. Oldest first. */
  async openIn(conversation?: string): Promise<Card[]> {
    const all = this.#open().where("expires_at", ">", this.#parts.clock()).orderBy("expires_at");
    const rows = await (conversation ? all.where("conversation", "=", conversation) : all).execute();
    return rows.map((row) => JSON.parse(row.card));
  }

  /** Those open in a turn's conversation when the turn was planned. Every feature that considers it sees the same. */
  async openFor(turn: Turn): Promise<Card[]> {
    const open = this.#openAtPlanning.get(turn) ?? (await this.openIn(turn.conversation.id));
    this.#openAtPlanning.set(turn, open);
    return open;
  }

  /** The one way in which a person's answer settles a card. A text says why it did not. */
  answer(id: string, value: string, by: Speaker, how: "pressed" | "typed"): Promise<Settlement | string> {
    return this.#parts.store.exclusively(bundleOf({ id }), async () => {
      const found = await this.get(id);
      const kind = found && this.#kinds.get(found.card.kind);
      if (!found || !kind) return "That card is not known here any more.";
      const { card, outcome } = found;
      if (!mayAnswer(card, by)) return notYours(card);
      if (outcome !== null) return `That card is settled already. ${outcome}`;
      if (this.#parts.clock() >= expiryOf(card)) return "That card has expired.";
      const settlement = await kind.answer(card, value, by, how);
      if (typeof settlement === "string") return settlement;
      await this.settle(card, settlement.outcome);
      const { told: text, approves, note } = settlement;
      if (how === "typed") return settlement;
      if (text !== undefined) {
        await this.#follow({ ...card, context: { ...card.context, ...settlement.context } }, by, { text, approves });
      } else if (note) {
        await leaveNote(this.#parts, bundleOf(card), card, note);
      }
      return settlement;
    });
  }

  buttonsOf(kind: string): ButtonHandler | undefined {
    if (!this.#kinds.has(kind)) return undefined;
    return async (argument, person) => {
      const [id = "", value = ""] = argument.split(":");
      const result = await this.answer(id, value, person, "pressed");
      return typeof result === "string" ? result : undefined;
    };
  }

  /** Starts the turn that follows from a pressed button, for the person whose card it was. */
  #follow(card: Card, pressedBy: Person, input: Pick<Input, "text" | "approves">): Promise<void> {
    const { inbox, clock } = this.#parts;
    const { id, conversation, person, agent } = card;
    const context = resumedContext(card, bundleOf(card), clock());
    const choice: Input = { ...input, kind: "choice", person, agent, card: id, verdict: {}, at: clock(), context };
    if (pressedBy.id !== person.id) choice.enclosures = [{ kind: "note", label: "button", text: PRESSED_BY_OWNER }];
    return inbox.add(bundleOf(card), conversation, choice);
  }

  #show({ id, conversation, agent, text }: Card, outcome: string): Promise<void> {
    return this.#parts.outbox.say(bundleOf({ id }), conversation, { speaker: agent, text: `${text}\n${outcome}` });
  }

  #open(): SelectQueryBuilder<Tables, "cards", { card: string }> {
    return this.#parts.store.db.selectFrom("cards").select("card").where("outcome", "is", null);
  }
}

/** A person's answer begins a new request, which owes a reply. It keeps the rest of the card's context, distrust too. */
export function resumedContext({ context }: Card, requestId: string, began: number): RequestContext {
  return { ...context, requestId, began, maySkip: undefined };
}
