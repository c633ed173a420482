import { z } from "zod";
import { requireAllowance } from "../../core/allowance.ts";
import type { Core } from "../../core/core.ts";
import { type Feature, turnTool } from "../../core/feature.ts";
import { tag } from "../../core/inbox/envelope.ts";
import { atMost, lazy } from "../../lib/async.ts";
import { cut } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import type { Engine } from "../../pi/engine.ts";
import type { Queue } from "../../store/backend.ts";
import { linksIn, pageOf } from "./links.ts";
import { includesReport } from "./reports.ts";
import { Researcher } from "./researcher.ts";
import { STOP_TASK, type Tasks } from "./tasks.ts";

interface Parts {
  core: Core;
  engine: Engine;
  tasks: Tasks;
  queue: Queue;
}

/** Background research, and the reading of links that people paste. */
export function delegationFeature({ core, engine, tasks, queue }: Parts): Feature {
  const { config, inbox, outbox, signals, secrets, log } = core;
  const web = lazy(async () => (await import("../../pi/web.ts")).openWeb(config));
  const researcher = new Researcher({ core, engine, tasks, web });

  const delegateTask = turnTool({
    name: "delegate_task",
    description:
      "Start web research by a background worker, which sees only `task`: make it self-contained. Returns at once; the report comes as a new turn.",
    parameters: z.object({ title: z.string().trim().min(1), task: z.string().trim().min(1) }),
    tier: "admin",
    async run({ title, task }, call) {
      await requireAllowance(core, call.turn);
      return call.commit(async () => {
        await tasks.add(call, cut(secrets.redact(title), 100), task);
        return "Started. The report will come as a new turn.";
      });
    },
  });

  const webRead = turnTool({
    name: "web_read",
    description: "Read a web page whose URL a person wrote in this conversation.",
    parameters: z.object({ url: z.string() }),
    tier: "member",
    everyday: true,
    async run({ url }, { turn, signal, commit }) {
      const page = pageOf(url);
      const messages = await inbox.messagesWith(turn.conversation.id, "http");
      if (!page || !messages.some(({ text }) => linksIn(text).includes(page))) {
        throw new Error(
          "Refused: web_read takes only a URL that a person wrote in this conversation, exactly as written.",
        );
      }
      // Before the reading, since a failure quotes the server too.
      turn.plan.trail.untrusted = true;
      const text = await (await web()).read(page, signal);
      return commit(async () => ({ text: tag("page", { untrusted: "true" }, text), enveloped: true }));
    },
  });

  return {
    name: "delegation",
    tools: [delegateTask, webRead],
    prompt({ turn }) {
      // Only the threads of research tasks have a title.
      const { title, channel } = turn.conversation;
      if (!title) return undefined;
      return `This thread shows a research task and its report. To see them, call channel_read with ${channel}.`;
    },
    async open({ turn }, opening) {
      const repliedTo = turn.inputs.flatMap(({ replyTo }) => replyTo ?? []);
      if (await includesReport(outbox, repliedTo)) turn.plan.trail.untrusted = true;
      return opening;
    },
    buttons: {
      async [STOP_TASK](id, person) {
        const task = await tasks.get(id);
        if (!task || task.state === "done") return "That task has ended already.";
        if (person.tier === "member" && person.id !== task.person.id) return "You may only stop your own work.";
        await tasks.stop(id, person.name);
        return undefined;
      },
    },
    async stopped({ conversation, by, only, agent, background }) {
      const all = background ? await tasks.unfinished() : [];
      const here = all.filter((task) => [task.conversation, task.thread].includes(conversation));
      const own = here.filter((task) => (!only || task.person.id === only) && (!agent || task.agent === agent));
      for (const { id } of own) await tasks.stop(id, by, { quietly: true });
      return own.length;
    },
    busy: async () => (await tasks.unfinished()).length > 0,
    async work() {
      signals.on("stop-task", (id) => researcher.abandon(id));
      signals.on("missed", () => {
        researcher.abandonEnded().catch((error: unknown) => log.warn({ err: error }, "a stop was not read"));
      });
      await queue.serve((id, lost) => researcher.run(id, lost));
      await tasks.wake();
    },
    async close() {
      const drained = queue.close();
      researcher.abandonAll();
      await atMost(SECOND, drained);
      await (await web.loaded())?.close();
    },
  };
}
