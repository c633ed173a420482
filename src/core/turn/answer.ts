import type { Speaker } from "../../lib/access.ts";
import type { WarmCache } from "../../pi/cache.ts";
import type { Account } from "../../pi/calls.ts";
import type { Engine } from "../../pi/engine.ts";
import type { Failure } from "../../pi/failure.ts";
import type { Ending, Opening, Repair, Section } from "../../pi/job.ts";
import type { ToolOutcome, ToolRequest } from "../../pi/tools.ts";
import type { Transcript } from "../../pi/transcript.ts";
import { roomIn } from "../../pi/window.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { envelop, joinPassages, note } from "../inbox/envelope.ts";
import type { Session } from "../records/sessions.ts";
import type { Choice, Outcome, Seat, Turn } from "../records/turn.ts";
import { bookIn } from "./account.ts";
import type { Display } from "./display.ts";
import { describeFailure, describeWait, OUT_OF_ROOM, REPAIRS, tooManyRounds } from "./failures.ts";
import { Toolbox } from "./toolbox.ts";

export interface Chooser {
  /** Throws when no model can run. */
  choose(turn: Turn, session: Session, person?: Speaker, cache?: WarmCache): Promise<Choices>;
}

export interface Choices {
  first: Choice;
  /** What to try after a failure, if anything. It runs out. */
  after(failed: Choice, failure: Failure): Choice | undefined;
}

export interface AnswerParts {
  core: Core;
  engine: Engine;
  chooser: Chooser;
  features: Feature[];
}

export interface Assignment {
  turn: Turn;
  display: Display;
  /** Who wrote the inputs, and whom the turn works for. They differ only after a go-ahead. */
  author: Speaker;
  person: Speaker;
  /** Call before anything that could bring the process down. */
  atRisk(): Promise<void>;
}

/** The texts of a turn that are stored already. */
export async function storedTexts({ sessions }: Core, { id, conversation, plan }: Turn): Promise<string[]> {
  const [session] = plan.agent ? await sessions.live(conversation.id, plan.agent) : [];
  return session ? (await sessions.transcript(session, id)).texts() : [];
}

/** An agent's part of a turn: its transcript, its prompt and tools, and the models it tries. */
export class Answer {
  readonly #parts: AnswerParts;
  readonly #assignment: Assignment;
  readonly #session: Session;
  readonly #transcript: Transcript;
  readonly #repairs = new Set<Repair>();

  private constructor(parts: AnswerParts, assignment: Assignment, session: Session, transcript: Transcript) {
    this.#parts = parts;
    this.#assignment = assignment;
    this.#session = session;
    this.#transcript = transcript;
  }

  static async load(parts: AnswerParts, assignment: Assignment, agent: string): Promise<Answer> {
    const { sessions } = parts.core;
    const { turn } = assignment;
    const [live] = await sessions.live(turn.conversation.id, agent);
    const session = live ?? (await turn.commit(() => sessions.create(turn.conversation.id, agent)));
    const transcript = await sessions.transcript(session, turn.id);
    assignment.display.follow(() => transcript.texts());
    return new Answer(parts, assignment, session, transcript);
  }

  /** All that the agent has said in this turn. */
  get said(): string {
    const texts = this.#transcript.texts().filter((text) => text.trim());
    return this.#parts.core.secrets.redact(texts.join("\n\n"));
  }

  async give(): Promise<Outcome> {
    const { chooser, core, engine } = this.#parts;
    const { turn, person } = this.#assignment;
    const choices = await chooser.choose(turn, this.#session, person, engine.warmCache(this.#transcript));
    let choice = choices.first;
    let ending = await this.#runOn(choice);
    while (ending.kind === "failed") {
      const next = choices.after(choice, ending);
      if (!next) break;
      core.log.warn({ model: choice.model.ref, next: next.model.ref, error: ending.error }, "a model failed");
      choice = next;
      ending = await this.#runOn(choice);
    }
    return this.#outcomeOf(ending, choice);
  }

  /** Stores the entries that are new. Call it inside one of the turn's commits. */
  async save(outcome?: Outcome): Promise<void> {
    const { sessions, store } = this.#parts.core;
    if (!this.#transcript.opened) return;
    if (outcome?.kind === "stopped") {
      this.#transcript.addNote(note("That turn was stopped. Do not take its work up again unless you are asked to."));
    }
    const entries = this.#transcript.unsaved();
    await sessions.save(this.#session, this.#assignment.turn.id, entries);
    store.afterCommit(() => this.#transcript.markSaved(entries.length));
  }

  async #runOn(choice: Choice): Promise<Ending> {
    const { core, engine, features } = this.#parts;
    const { turn, display, person, atRisk } = this.#assignment;
    const session = this.#session;
    const seat: Seat = { turn, agent: session.agent, person, session, choice };
    const { model, effort, modelBy, effortBy } = choice;
    turn.trace.choice = { model: model.ref, effort, modelBy, effortBy };
    session.state.level = choice.wanted ?? session.state.level;
    display.runningOn(choice);
    for (const feature of features) await feature.seated?.(seat);

    const toolbox = await Toolbox.open(core, features, seat);
    const use = async (request: ToolRequest, approved = false): Promise<ToolOutcome> => {
      await atRisk();
      display.using(request.name);
      return toolbox.call(request, { approved }).finally(() => display.using(undefined));
    };
    return engine.run(
      {
        transcript: this.#transcript,
        model: model.ref,
        effort,
        fast: choice.fast,
        forceTool: choice.forceTool,
        hasFallback: choice.hasFallback,
        maySkip: turn.plan.maySkip,
        prompt: await this.#prompt(seat),
        reader: await core.sessions.readerOf(person),
        privateTexts: () => this.#privateTexts(seat),
        tools: toolbox.declarations,
        maxRounds: core.config.limits.toolRounds,
        signal: turn.signal,
        callTool: use,
        checkpoint: () => turn.commit(() => this.save().then(() => display.sync())),
        onText: (text) => display.stream(text),
        onWait: (wait) =>
          display.waiting(wait && { ms: wait.ms, reason: describeWait(model.ref, wait.failure, wait.ms) }),
        onRepair: (repair) => this.#repairs.add(repair),
        onCacheMiss(cause) {
          turn.trace.cacheMiss ??= cause;
        },
      },
      this.#account(choice),
      (window) => this.#opening(seat, window, (request) => use(request, true)),
    );
  }

  #account({ model }: Choice): Account {
    const { turn, atRisk } = this.#assignment;
    const { agent, state } = this.#session;
    const books = bookIn(turn.trace, "model");
    return {
      purpose: "agent",
      agent,
      admitted: atRisk,
      waited: books.waited,
      spent(spend, ms) {
        books.spent(spend, ms);
        const sent = spend.input + spend.cacheRead + spend.cacheWrite;
        if (sent > 0) state.contextUse = sent / model.contextWindow;
      },
    };
  }

  async #opening(seat: Seat, window: number, run: (request: ToolRequest) => Promise<ToolOutcome>): Promise<Opening> {
    const { core, features } = this.#parts;
    const { turn, author } = this.#assignment;
    const files = turn.inputs.flatMap(({ enclosures = [] }) => enclosures.filter(({ kept }) => kept));
    const room = roomIn(window, files.length);
    let passage = joinPassages(turn.inputs.map((input) => envelop(input, author, core.calendar, room)));
    for (const feature of features) passage = (await feature.open?.(seat, passage, run)) ?? passage;
    const text = [passage.text, ...turn.plan.notes.map(note)].filter(Boolean).join("\n");
    return { text: core.secrets.redact(text), images: passage.images };
  }

  async #prompt(seat: Seat): Promise<Section[]> {
    const { features, core } = this.#parts;
    const ofEach = features.map(async (feature) => {
      const prompt = (await feature.prompt?.(seat)) || [];
      return typeof prompt === "string" ? [{ name: feature.name, text: prompt }] : prompt;
    });
    return (await Promise.all(ofEach)).flat().map((each) => ({ ...each, text: core.secrets.redact(each.text) }));
  }

  async #privateTexts(seat: Seat): Promise<string[]> {
    const texts = await Promise.all(this.#parts.features.map((feature) => feature.privateText?.(seat)));
    return texts.flatMap((text) => (text ? this.#parts.core.secrets.redact(text) : []));
  }

  #outcomeOf(ending: Ending, { model }: Choice): Outcome {
    const { config, secrets } = this.#parts.core;
    const answer = this.said;
    const withRepairs = (notice?: string): string | undefined =>
      [notice, ...[...this.#repairs].map((repair) => REPAIRS[repair])].filter(Boolean).join("\n") || undefined;
    switch (ending.kind) {
      case "ended by tool":
        return { kind: "waiting", answer, notice: withRepairs() };
      case "too many rounds":
        return { kind: "failed", answer, notice: withRepairs(tooManyRounds(config.limits.toolRounds)) };
      case "failed": {
        const notice = withRepairs(describeFailure(model.ref, { ...ending, error: secrets.redact(ending.error) }));
        return { kind: "failed", answer, notice, withdrawn: ending.cause === "refusal" || undefined };
      }
      case "answered":
        return { kind: "answered", answer, notice: withRepairs(ending.truncated ? OUT_OF_ROOM : undefined) };
    }
  }
}
