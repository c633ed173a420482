import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Speaker } from "../people/access.ts";
import type { Account } from "../pi/calls.ts";
import type { Engine } from "../pi/engine.ts";
import type { Ending, Failure, Opening } from "../pi/run.ts";
import type { ToolOutcome, ToolRequest } from "../pi/tools.ts";
import type { Transcript } from "../pi/transcript.ts";
import { bookIn } from "./account.ts";
import type { Core } from "./core.ts";
import type { Display } from "./display.ts";
import { envelop, joinPassages, note } from "./envelope.ts";
import { describeFailure, IMAGES_DROPPED, NO_WORDS, OUT_OF_ROOM, tooManyRounds } from "./failures.ts";
import type { Feature } from "./feature.ts";
import type { Session } from "./sessions.ts";
import { Toolbox } from "./toolbox.ts";
import type { Choice, Outcome, Seat, Turn } from "./turn.ts";

export interface Chooser {
  /** Throws when no model can run. */
  choose(turn: Turn, session: Session, person?: Speaker): Promise<Choices>;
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
    const { chooser, core } = this.#parts;
    const choices = await chooser.choose(this.#assignment.turn, this.#session, this.#assignment.person);
    let choice = choices.first;
    let ending = await this.#runOn(choice);
    while (ending.kind === "failed") {
      // A message that failed its own turn stays in the transcript, and may be what fails this one.
      const next =
        choices.after(choice, ending) ?? (ending.rejected && this.#transcript.withdrawUnanswered() && choice);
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
        prompt: await this.#gather((feature) => feature.prompt?.(seat)),
        aside: () => this.#gather((feature) => feature.aside?.(seat)),
        tools: toolbox.declarations,
        maxRounds: core.config.limits.toolRounds,
        signal: turn.signal,
        callTool: use,
        checkpoint: () => turn.commit(() => this.save().then(() => display.sync())),
        onText: (text) => display.stream(text),
      },
      this.#account(choice),
      () => this.#opening(seat, (request) => use(request, true)),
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

  async #opening(seat: Seat, run: (request: ToolRequest) => Promise<ToolOutcome>): Promise<Opening> {
    const { core, features } = this.#parts;
    const { turn, author } = this.#assignment;
    let passage = joinPassages(turn.inputs.map((input) => envelop(input, author, core.calendar)));
    for (const feature of features) passage = (await feature.open?.(seat, passage, run)) ?? passage;
    const images = passage.images.map(async ({ path, mimeType }) => {
      const data = await readFile(join(core.config.dataDir, path), "base64");
      return { mimeType, data };
    });
    const text = [passage.text, ...turn.plan.notes.map(note)].filter(Boolean).join("\n");
    return { text: core.secrets.redact(text), images: await Promise.all(images) };
  }

  async #gather(section: (feature: Feature) => string | undefined | Promise<string | undefined>): Promise<string> {
    const sections = await Promise.all(this.#parts.features.map(section));
    return this.#parts.core.secrets.redact(sections.filter(Boolean).join("\n\n"));
  }

  #outcomeOf(ending: Ending, { model }: Choice): Outcome {
    const { config, secrets } = this.#parts.core;
    const answer = this.said;
    switch (ending.kind) {
      case "ended by tool":
        return { kind: "waiting", answer };
      case "too many rounds":
        return { kind: "failed", answer, notice: tooManyRounds(config.limits.toolRounds) };
      case "failed": {
        const dropped = this.#transcript.dropImages(ending.outage ? "this turn" : "all");
        const reason = describeFailure(model.ref, secrets.redact(ending.error));
        return { kind: "failed", answer, notice: dropped ? `${reason}\n${IMAGES_DROPPED}` : reason };
      }
      case "answered":
        if (!answer && !this.#assignment.turn.plan.maySkip) return { kind: "failed", answer, notice: NO_WORDS };
        return { kind: "answered", answer, notice: ending.truncated ? OUT_OF_ROOM : undefined };
    }
  }
}
