// The bot's own part of a task. Each step is a turn with no model, so it is fenced, can be stopped, and runs again after a
// crash. It changes the task only if that is still in the state for which the step was begun.

import { relative } from "node:path";
import { authorOf } from "../../core/changes.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import { logOf, type Turn } from "../../core/records/turn.ts";
import type { Signed } from "../../lib/git/names.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { Problem } from "../../lib/problem.ts";
import { fenced } from "../../lib/text/fence.ts";
import { abridge, small } from "../../lib/text/words.ts";
import type { Board } from "./board.ts";
import type { Project, Task } from "./model.ts";
import { sayInPost } from "./posts.ts";
import { setBack } from "./transitions.ts";

const OUTPUT_READ = 6000;
const OUTPUT_SHOWN = 1200;
const TURNS_RECORDED = 200;
const CALLS_RECORDED = 60;

export class Step {
  readonly board: Board;
  readonly turn: Turn;
  readonly project: Project;
  readonly task: Task;

  constructor(board: Board, turn: Turn, { project, task }: { project: Project; task: Task }) {
    this.board = board;
    this.turn = turn;
    this.project = project;
    this.task = task;
  }

  /** Gives whether the task was still in the step's state. */
  commit(work: (project: Project, task: Task) => unknown): Promise<boolean> {
    const { conversation, state } = this.task;
    return this.turn.commit(() =>
      this.board.changeTask(conversation, async (project, task) => {
        const isCurrent = task.state === state;
        if (isCurrent) await work(project, task);
        await this.turn.crashes.forgive();
        return isCurrent;
      }),
    );
  }

  /** It reaches what the task's own commands may reach. */
  async run(text: string): Promise<{ text: string; failed: boolean }> {
    const { shell, hosts, config } = this.board.core;
    const { conversation, signal } = this.turn;
    const { scope } = conversation;
    const { context, agent } = this.task;
    if (!shell) throw new Problem("The task needs a shell, and the config has shell: false.", "Give agents a shell.");
    const offline = context.untrusted === true;
    const author = scope.repository ? undefined : authorOf({ turn: this.turn, approved: true });
    const command = { text, agent, offline, author, seconds: config.limits.jobMinutes * 60 };
    const result = await shell.run(
      scope,
      { ...command, hosts: await hosts.reachableIn(context, scope, offline) },
      signal,
    );
    signal.throwIfAborted();
    return result;
  }

  /** Gives the output of each, or nothing once a failure has sent the task back. `when` ends the sentence that says so. */
  async check(when = ""): Promise<Enclosure[] | undefined> {
    const outputs: Enclosure[] = [];
    for (const command of this.checks) {
      const { text, failed } = await this.run(command);
      const output = `$ ${command}\n${abridge(text, OUTPUT_READ)}`;
      outputs.push({ kind: "output", label: failed ? "a check that failed" : "a check that passed", text: output });
      if (failed) return this.sendBack(`The bot's check failed${when}.`, outputs.slice(-1));
    }
    return outputs;
  }

  /** For the task's commits. */
  get signed(): Signed {
    return { message: this.board.core.secrets.redact(this.task.title), author: this.task.agent };
  }

  get checks(): string[] {
    const ofRepository = this.board.core.config.repositories[this.project.code?.repository ?? ""]?.check;
    return [...new Set([ofRepository, this.task.check])].filter((check) => check !== undefined);
  }

  async sendBack(why: string, details: Enclosure[]): Promise<undefined> {
    const { core } = this.board;
    await this.commit(async (project, task) => {
      const shown = details.map(({ text }) => fenced(abridge(text, OUTPUT_SHOWN)));
      await sayInPost(core, task, { text: [small(`✗ ${why}`), ...shown].join("\n") });
      await setBack(core, project, task, why, details);
    });
  }

  /** What the task's agents ran and which of the team's files they changed, from the records of their turns. */
  async record(): Promise<{ calls: Enclosure; files: string[] }> {
    const { turns, workspaces } = this.board.core;
    const { id, scope } = this.turn.conversation;
    const own = (await turns.recent(id, TURNS_RECORDED))
      .filter(({ plan }) => plan?.agent && plan.agent !== this.task.reviewer)
      .reverse();
    const steps = own.flatMap(({ trace }) => trace?.tools ?? []).filter(({ ownNotes }) => !ownNotes);
    const lines = steps.slice(-CALLS_RECORDED).map(({ name, words, result }) => `${words ?? name}: ${result}`);
    const earlier = steps.length > lines.length ? [`${steps.length - lines.length} earlier calls are left out.`] : [];
    const text = [...earlier, ...lines].join("\n");

    const { versions, workDir } = workspaces.of(scope);
    const root = await realLocation(workDir);
    const files = new Map<string, string>();
    for (const turn of own) {
      for (const { path, before, after, uncertain } of await versions.changesOf(logOf(turn))) {
        if (!isWithin(root, path) || (after ?? before)?.type === "folder" || path.includes("/.git/", root.length))
          continue;
        files.set(path, relative(root, path) + (uncertain ? " (perhaps by another task)" : after ? "" : " (deleted)"));
      }
    }
    return { calls: { kind: "record", label: "the calls that it made", text }, files: [...files.values()] };
  }
}
