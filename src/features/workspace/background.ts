// Commands that go on after their turn.
import { join } from "node:path";
import { z } from "zod";
import type { Basics, Core } from "../../core/core.ts";
import { type Input, needsPing } from "../../core/inbox/input.ts";
import type { Job, JobEnding, JobKind } from "../../core/jobs/job.ts";
import type { Scope } from "../../core/scope/scope.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import { brief } from "../../lib/text/words.ts";
import { openLog, tailOf } from "./job-log.ts";
import type { ShellCommand } from "./running/backend.ts";
import type { Shell } from "./shell.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    /** A background command has ended. */
    job: true;
  }
  interface Input {
    /** How that command ended, without its output. */
    ending?: string;
  }
}

interface CommandJob extends Job {
  command: ShellCommand;
  seconds: number;
}

const COMMAND = "command";
const AT_ONCE = 5;
const OUTPUT_REPORTED = 4000;
const ROOM_FOR_ENDING = 200;
const KEPT_FROM_HOSTS = "If it needs the hosts that it was kept from, run it again with them in hosts.";

const wakingOf = (job: string): string => `job/${job}`;

export const logsOf = ({ config }: Basics): string => join(config.dataDir, "jobs");
const logOf = (core: Basics, job: string): string => join(logsOf(core), `${job}.log`);

export async function startJob(
  core: Core<"turns">,
  call: Call,
  command: ShellCommand,
  timeout = Infinity,
): Promise<string> {
  const { jobs, config, secrets } = core;
  const { id: turn, conversation, plan } = call.turn;
  const running = await runningIn(core, conversation.id);
  if (running.length >= AT_ONCE) {
    const ids = running.join(", ");
    throw new Error(`Not run: ${AT_ONCE} jobs are running here, the limit (${ids}). End one with job_stop, or wait.`);
  }
  const { id } = await jobs.add<CommandJob>({
    id: crypto.randomUUID().slice(0, 8),
    kind: COMMAND,
    title: brief(secrets.redact(command.text), 100),
    conversation: conversation.id,
    thread: conversation.id,
    turn,
    agent: call.agent,
    person: plan.person,
    context: plan.context,
    command,
    seconds: Math.min(timeout, config.limits.jobMinutes * 60),
  });
  return `Started job ${id}. Its end will come as a new turn, so do not wait for it.`;
}

export function commandJobs(
  core: Core<"chat" | "turns" | "workspace">,
  shellIn: (scope: Scope) => Promise<Shell>,
): JobKind<CommandJob> {
  const { inbox, clock, workspaces, conversations } = core;
  /** A command that was cut off has not noted how it left its files, so undo would take later edits for its own. */
  async function noteFiles(conversation: string, { author }: ShellCommand): Promise<void> {
    const { versions } = workspaces.of(await conversations.scopeOf(conversation));
    const warn = (err: unknown): void => core.log.warn({ err }, "a job's changes were not noted");
    if (author) await versions.changesOf(author.log).catch(warn);
  }

  return {
    name: COMMAND,
    atOnce: AT_ONCE,
    async run({ id, command, seconds, context, conversation, turn }, signal) {
      using log = openLog(logOf(core, id));
      const scope = await conversations.scopeOf(conversation);
      const hosts = await core.hosts.reachableIn(context, scope, command.offline);
      const { ending, refused } = await (await shellIn(scope)).run({ ...command, hosts }, signal, {
        seconds,
        onOutput: log.write,
        isInTurn: async () => (await core.turns.running(conversation)).some((running) => running.id === turn),
      });
      await noteFiles(conversation, command);
      return refused.length > 0 ? `${ending}\n${KEPT_FROM_HOSTS}` : ending;
    },
    async ended({ id, title, conversation, turn, person, agent, context, command }, ending) {
      if (ending.kind === "crashed") await noteFiles(conversation, command);
      if (ending.kind === "stopped" && ending.quietly) return;
      const output = await outputOf(core, id, OUTPUT_REPORTED);
      const text = `$ ${title}\n${describeEnding(ending)}\n${output ? `The end of its output:\n${output}` : "It has no output."}`;
      const ping = !context.askedBy?.length && needsPing(context, clock());
      const from = `the background job ${id}`;
      const input: Input = { kind: "job", from, text, person, agent, at: clock(), ping, context, jobOf: turn };
      await inbox.add(wakingOf(id), conversation, { ...input, ending: describeEnding(ending) });
    },
  };
}

export function jobTools(core: Core<"chat" | "turns">): TurnTool[] {
  const { jobs, inbox } = core;
  const parameters = z.object({ id: z.string() });

  async function find(written: string, { turn, person }: Call): Promise<Job> {
    const job = await jobs.get(written.replace(/^job|[^\w-]/g, ""));
    const isTheirs = person.tier === "owner" || job?.person.id === person.id;
    if (job?.kind === COMMAND && job.conversation === turn.conversation.id && isTheirs) return job;
    const running = await runningIn(core, turn.conversation.id);
    throw new Error(`There is no such job here. Running: ${running.join(", ") || "none"}.`);
  }

  /** How a job ended. Its own agent has then read what it would be woken for, so that turn is dropped. */
  async function takeEnding(job: Job, { agent, turn }: Call): Promise<string> {
    const { input, waiting } = (await inbox.find(wakingOf(job.id))) ?? {};
    if (agent === job.agent && waiting) {
      await inbox.revise(wakingOf(job.id));
      if (job.turn) turn.trace.jobsRead = [...(turn.trace.jobsRead ?? []), job.turn];
    }
    return input?.ending ?? "";
  }

  return [
    turnTool({
      name: "job_read",
      description: "Show a background command's latest output.",
      parameters,
      effects: { changes: "nothing" },
      step: ({ id }) => ["Reading job", id],
      async run({ id }, call) {
        const job = await find(id, call);
        const output = await outputOf(core, job.id, call.room - ROOM_FOR_ENDING);
        if (job.state === "done") {
          return call.commit(
            async () => `The job has ended. ${await takeEnding(job, call)}\n${output || "No output."}`,
          );
        }
        return { text: `The job is running.\n${output || "No output yet."}`, waiting: true };
      },
    }),
    turnTool({
      name: "job_stop",
      description: "End a background command.",
      parameters,
      step: ({ id }) => ["Stopping job", id],
      run: ({ id }, call) =>
        call.commit(async () => {
          const job = await find(id, call);
          await jobs.stop(job.id, call.agent, { quietly: true });
          return job.state === "done" ? "It had ended already." : "Stopped.";
        }),
    }),
  ];
}

export async function runningIn({ jobs }: Core<"turns">, conversation: string): Promise<string[]> {
  return (await jobs.unfinished(conversation)).flatMap(({ kind, id }) => (kind === COMMAND ? id : []));
}

function outputOf(core: Basics, id: string, characters: number): Promise<string> {
  return tailOf(logOf(core, id), characters, (text) => core.secrets.redact(text));
}

function describeEnding(ending: JobEnding): string {
  switch (ending.kind) {
    case "done":
      return ending.report;
    case "failed":
      return `It could not run: ${ending.reason}`;
    case "stopped":
      return `${ending.by} stopped it. Do not start it again unless you are asked to.`;
    case "crashed":
      return `${ending.reason} It was not run again. Check what it had done before you repeat it.`;
  }
}
