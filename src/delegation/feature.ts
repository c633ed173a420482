import { z } from "zod";
import type { Engine } from "../pi/engine.ts";
import { atMost, lazy } from "../runtime/async.ts";
import { SECOND } from "../runtime/time.ts";
import type { Queue } from "../store/backend.ts";
import { plain } from "../text/fence.ts";
import { cut } from "../text/words.ts";
import { requireAllowance } from "../turns/allowance.ts";
import type { Core } from "../turns/core.ts";
import { tag } from "../turns/envelope.ts";
import { type Feature, turnTool } from "../turns/feature.ts";
import { linksIn, pageOf } from "./links.ts";
import { Researcher } from "./researcher.ts";
import { STOP_TASK, type Task, type Tasks } from "./tasks.ts";

interface Parts {
  core: Core;
  engine: Engine;
  tasks: Tasks;
  queue: Queue;
}

/** Background research, and the reading of links that people paste. */
export function delegationFeature({ core, engine, tasks, queue }: Parts): Feature {
  const { config, inbox, signals, secrets } = core;
  const web = lazy(async () => (await import("../pi/web.ts")).openWeb(config));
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
    async run({ url }, { turn, signal, commit }) {
      const page = pageOf(url);
      const messages = await inbox.messagesWith(turn.conversation.id, "http");
      if (!page || !messages.some(({ text }) => linksIn(text).includes(page))) {
        throw new Error(
          "Refused: web_read takes only a URL that a person wrote in this conversation, exactly as written.",
        );
      }
      const text = await (await web()).read(page, signal);
      turn.plan.trail.untrusted = true;
      return commit(async () => ({ text: tag("page", { untrusted: "true" }, text), enveloped: true }));
    },
  });

  function stop(task: Task, by: string, quietly: boolean): Promise<void> {
    const report = `The research was stopped by ${plain(by)} before it had a report.`;
    return tasks.finish(task, { status: "Stopped.", report, quietly });
  }

  return {
    name: "delegation",
    tools: [delegateTask, webRead],
    buttons: {
      async [STOP_TASK](id, person) {
        const task = await tasks.get(id);
        if (!task || task.state === "done") return "That task has ended already.";
        if (person.tier === "member" && person.id !== task.person.id) return "You may only stop your own work.";
        await stop(task, person.name, false);
        return undefined;
      },
    },
    async stopped({ conversation, by, only, background }) {
      const all = background ? await tasks.unfinished() : [];
      const here = all.filter((task) => [task.conversation, task.thread].includes(conversation));
      const own = here.filter(({ person }) => !only || person.id === only);
      for (const task of own) await stop(task, by, true);
      return own.length;
    },
    busy: async () => (await tasks.unfinished()).length > 0,
    async work() {
      signals.on("stop-task", (id) => researcher.abandon(id));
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
