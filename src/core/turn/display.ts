import { effortLabel } from "../../lib/levels.ts";
import { small } from "../../lib/text/words.ts";
import { inShort, SECOND } from "../../lib/time.ts";
import type { Cancel } from "../../lib/timers.ts";
import { SERVED } from "../chat/conversations.ts";
import type { Core } from "../core.ts";
import { isFromGuest } from "../inbox/input.ts";
import type { Post } from "../outbox/outbox.ts";
import {
  bundleOfTurn,
  type Choice,
  type Outcome,
  type Plan,
  type Receipt,
  type Step,
  type Turn,
} from "../records/turn.ts";
import { NO_MORE_FOR_GUESTS } from "../usage/budget.ts";

/** A webhook's post does not clear the bot's typing, so an answer that comes at once is better without it. */
const TYPING_AFTER = SECOND / 4;
const TYPING_EVERY = 8 * SECOND;
/** An answer that is complete by then is one post, with no edit. */
const FIRST_WORDS_AFTER = SECOND / 5;
const DRAFT_EVERY = SECOND;
const WORKING_AFTER = 5 * SECOND;
const CLOCK_EVERY = 10 * SECOND;
const NOTICEABLE_WAIT = 2.5 * SECOND;

const NOT_ANSWERED = "Sorry, I could not answer that. Please try again later.";
const STEPS_SHOWN = 4;
const MARKS: Record<Step["result"], string> = { ran: "✓", failed: "✗", held: "⏸" };

/**
 * What people see of one turn: typing, the agent's texts as they stream, the Working message and the closing notice.
 * Its posts are keyed by the turn, so a resumed turn finishes them in place. A subagent's turn shows nothing.
 */
export class Display {
  readonly #core: Core<"chat">;
  readonly #turn: Turn;
  readonly #timers = new Map<string, Cancel>();
  readonly #texts: () => string[];
  readonly #running = new Set<Step>();
  readonly #began: number;
  #choice: Choice | undefined;
  #draft: { index: number; read(): string; shown: number } | undefined;
  #wait: string | undefined;
  #slow = false;
  #closed = false;

  /** `texts` gives what the agent has finished saying. */
  constructor(core: Core<"chat">, turn: Turn, texts: () => string[]) {
    this.#core = core;
    this.#turn = turn;
    this.#texts = texts;
    this.#began = core.clock();
    this.#closed = turn.subagent !== undefined;
    this.#after("typing", TYPING_AFTER, () => this.#type());
    this.#after("working", WORKING_AFTER, () => {
      this.#slow = true;
      return this.#tick();
    });
  }

  runningOn(choice: Choice): void {
    this.#choice = choice;
    this.#draft = undefined;
  }

  /** Called for every token, so it does next to nothing. */
  stream(read: () => string): void {
    if (this.#turn.plan.maySkip) return;
    if (this.#draft?.read !== read) {
      const index = this.#texts().length;
      const shown = this.#draft?.index === index ? this.#draft.shown : 0;
      this.#draft = { index, read, shown };
      // The last answer's pause must not hold back this one's first words.
      this.#timers.get("draft")?.();
      this.#timers.delete("draft");
    }
    const draft = this.#draft;
    this.#after("draft", pauseAfter(draft.shown), async () => {
      const wasShown = draft.shown > 0;
      draft.shown = draft.read().trim().length;
      if (wasShown || draft.shown > 0) await this.#refresh();
    });
  }

  /** Says why the turn stands still. Without a reason, it is moving again. */
  waiting(wait?: { reason: string; ms: number }): void {
    const { surface, outbox } = this.#core;
    const { id, conversation } = this.#turn;
    this.#wait = wait?.reason;
    const isLong = wait !== undefined && wait.ms >= NOTICEABLE_WAIT;
    this.#slow ||= isLong;
    if (isLong && !surface.can.edit) {
      this.#after("wait", 0, () => outbox.sayOnce(`wait/${id}`, conversation.id, { text: small(wait.reason) }));
    } else if (this.#slow) {
      this.#after("wait", 0, () => this.#refresh());
    }
  }

  calling(step: Step, isRunning: boolean): void {
    this.#running[isRunning ? "add" : "delete"](step);
    if (this.#slow) this.#after("refresh", DRAFT_EVERY, () => this.#refresh());
  }

  /** Stores the posts as they stand. With an outcome they are final. */
  async sync(outcome?: Outcome, receipt?: Receipt): Promise<void> {
    const { id, conversation, subagent } = this.#turn;
    if (!subagent) await this.#core.outbox.show(bundleOfTurn(id), conversation.id, this.#posts(outcome, receipt));
  }

  close(): void {
    this.#closed = true;
    for (const cancel of this.#timers.values()) cancel();
  }

  #posts(outcome?: Outcome, receipt?: Receipt): Record<string, Post> {
    const { plan, inputs, conversation } = this.#turn;
    const { unattended } = conversation.scope;
    const posts: Record<string, Post> = {};
    const texts = this.#texts();
    const spoken = [...texts.entries()].filter(([, text]) => text.trim());
    for (const [index, text] of spoken) posts[`text${index}`] = { speaker: plan.agent, text, answers: plan.person.id };

    const last = Object.values(posts).at(-1);
    if (last && outcome?.kind === "answered") last.footer = this.#footer();
    // What was cut off by Stop stays. The start of a failed answer goes, since the model will not remember it.
    if (this.#draft?.index === texts.length && (!outcome || outcome.kind === "stopped")) {
      const text = this.#draft.read();
      if (text.trim()) posts[`text${texts.length}`] = { speaker: plan.agent, text, draft: true };
    }
    const isForNobody = unattended && inputs[0].kind !== "message";
    const goesOn = isForNobody && (outcome?.unfinished || outcome?.waitsFor);
    if (outcome?.notice && outcome.kind !== "skipped" && !goesOn)
      posts.notice = {
        speaker: plan.agent ?? (conversation.opener === SERVED ? (conversation.host ?? undefined) : undefined),
        text: outcome.notice,
      };
    const [first] = Object.values(posts);
    if (isForNobody) for (const post of Object.values(posts)) post.silent = true;
    else if (first && inputs[0].ping) first.ping = plan.person.id;
    if (isFromGuest(inputs[0])) forGuest(posts, outcome, plan);
    if (receipt) addReceipt(posts, receipt);
    if (this.#slow && !outcome && this.#core.surface.can.edit && !isFromGuest(inputs[0]))
      posts.working = this.#working();
    return posts;
  }

  /** The post that stands in for a slow turn's answer. */
  #working(): Post {
    const { config, clock } = this.#core;
    const effort = config.display.working ? this.#choice?.effort : undefined;
    // In whole ticks, so that a growing draft does not have this post edited along with it.
    const ms = Math.max(WORKING_AFTER, Math.floor((clock() - this.#began) / CLOCK_EVERY) * CLOCK_EVERY);
    const { id, trace } = this.#turn;
    const title = effort ? `Working (${effortLabel(effort)} effort)…` : "Working…";
    const steps = trace.tools.slice(-STEPS_SHOWN).map((step) => {
      const mark = this.#running.has(step) ? "▸" : MARKS[step.result];
      return `${mark} ${step.words ?? `Using \`${step.name}\``}`;
    });
    return {
      text: `${title}\n${small([...steps, this.#wait ?? "", `${inShort(ms)} so far`].join("\n"))}`,
      buttons: [{ id: `stop:${id}`, label: "Stop", tone: "no" }],
      silent: true,
    };
  }

  #tick(): Promise<void> {
    this.#after("clock", CLOCK_EVERY, () => this.#tick());
    return this.#refresh();
  }

  #footer(): string | undefined {
    if (!this.#choice || !this.#core.config.display.footer) return undefined;
    const { model, effort, fast, fallback } = this.#choice;
    return [model.id, `think:${effortLabel(effort)}`, fast && "fast", fallback && "fallback"]
      .filter(Boolean)
      .join(" · ");
  }

  async #refresh(): Promise<void> {
    if (this.#core.surface.can.edit) await this.#turn.commit(async () => this.#closed || this.sync());
  }

  async #type(): Promise<void> {
    this.#after("typing", TYPING_EVERY, () => this.#type());
    await this.#core.surface.typing(this.#turn.conversation);
  }

  /** Does nothing while a timer of that name is pending. */
  #after(name: string, ms: number, action: () => Promise<void>): void {
    if (this.#closed || this.#timers.has(name)) return;
    const fire = (): void => {
      this.#timers.delete(name);
      action().catch((error: unknown) => this.#core.log.debug({ err: error }, `${name} was not shown`));
    };
    this.#timers.set(name, this.#core.timers.after(ms, fire));
  }
}

/**
 * The time until a draft of this length is next updated. Whoever has a few hundred characters to read is in no hurry.
 * Each update reads the whole draft, so for a very long one the pause grows in proportion.
 */
function pauseAfter(characters: number): number {
  if (characters === 0) return FIRST_WORDS_AFTER;
  return DRAFT_EVERY * Math.max(1, Math.min(characters / 150, 5), characters / 2000);
}

/** What follows from a guest's words is as untrusted as they are. A guest is shown nothing of models, money or the config. */
function forGuest(posts: Record<string, Post>, outcome: Outcome | undefined, { halt }: Plan): void {
  for (const post of Object.values(posts))
    Object.assign(post, { untrusted: true, answers: undefined, footer: undefined });
  if (!posts.notice || halt || outcome?.kind === "stopped") return;
  if (outcome?.kind !== "failed") delete posts.notice;
  else posts.notice.text = typeof outcome.waitsFor === "object" ? NO_MORE_FOR_GUESTS : NOT_ANSWERED;
}

function addReceipt(posts: Record<string, Post>, { text, buttons }: Receipt): void {
  const last = Object.values(posts).at(-1);
  if (last) Object.assign(last, { receipt: text, buttons });
  else posts.receipt = { text: small(text), buttons, silent: true };
}
