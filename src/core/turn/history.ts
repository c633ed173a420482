import { setImmediate } from "node:timers/promises";
import type { Core } from "../core.ts";
import { isFromGuest } from "../inbox/input.ts";
import type { OpenSession } from "../records/sessions.ts";
import type { Turn } from "../records/turn.ts";

/** The answering agent's side of the conversation, for one turn. */
export class History {
  readonly #core: Core<"turns">;
  readonly #turn: Turn;
  #ahead: { agent: string; read: Promise<OpenSession | undefined> } | undefined;
  #opened: OpenSession | undefined;

  constructor(core: Core<"turns">, turn: Turn) {
    this.#core = core;
    this.#turn = turn;
  }

  get opened(): OpenSession | undefined {
    return this.#opened;
  }

  /** Reads a session while the judge thinks, once its request has left. If that fails, `open` tries again. */
  readAhead(agent: string): void {
    const read = setImmediate().then(() => this.#read(agent));
    this.#ahead = { agent, read: read.catch(() => undefined) };
  }

  /** Loads what a resumed turn has said, in the queue of commits: a refresh before that would delete its earlier posts. */
  resume(agent: string): Promise<void> {
    return this.#turn.commit(async () => {
      this.#opened = await this.#read(agent);
    });
  }

  async open(agent: string): Promise<OpenSession> {
    if (this.#ahead?.agent === agent) this.#opened ??= await this.#ahead.read;
    this.#opened ??= (await this.#read(agent)) ?? (await this.#create(agent));
    return this.#opened;
  }

  /** What the agent has said in this turn, one text for each finished request. */
  texts(): string[] {
    return this.#opened?.transcript.texts() ?? [];
  }

  /** The same as one text, with secrets masked. Of a subagent, whose other words nobody sees, only the last. */
  said(): string {
    const texts = this.texts().slice(this.#turn.subagent ? -1 : 0);
    return this.#core.secrets.redact(texts.filter((text) => text.trim()).join("\n\n"));
  }

  /** Stores the transcript's new entries. Call it inside one of the turn's commits. */
  async save(): Promise<void> {
    if (!this.#opened?.transcript.opened) return;
    const { session, transcript } = this.#opened;
    const { id, plan } = this.#turn;
    const entries = transcript.unsaved();
    if (plan.context.untrusted || plan.context.exposed) session.state.clean = undefined;
    await this.#core.sessions.save(session, id, entries);
    this.#core.store.afterCommit(() => transcript.markSaved(entries.length));
  }

  #read(agent: string): Promise<OpenSession | undefined> {
    return this.#core.sessions.open(this.#turn, agent);
  }

  async #create(agent: string): Promise<OpenSession> {
    const { sessions } = this.#core;
    const turn = this.#turn;
    const session = await turn.commit(() => sessions.create(turn.conversation.id, agent, isFromGuest(turn.inputs[0])));
    return { session, transcript: await sessions.transcript(session, turn.id) };
  }
}
