import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { requireAllowance } from "../../core/allowance.ts";
import type { Core } from "../../core/core.ts";
import { type Feature, turnTool } from "../../core/feature.ts";
import { tag } from "../../core/inbox/envelope.ts";
import type { Turn } from "../../core/records/turn.ts";
import { lazy } from "../../lib/async.ts";
import type { Check } from "../../lib/check.ts";
import { abridge, cut } from "../../lib/text/words.ts";
import { KnownLinks } from "./known-links.ts";
import { linksIn, pageOf } from "./links.ts";
import { researchJobs } from "./researcher.ts";
import { STOP_TASK, startTask } from "./task.ts";

export async function* checks({ web }: Config): AsyncGenerator<Check> {
  const { whereSearchesGo } = await import("../../pi/web/settings.ts");
  yield { name: "web search", ok: true, detail: whereSearchesGo(web, process.env) };
}

/** Quick searches, background research, and the reading of links. */
export default function research(core: Core): Feature {
  const { config, jobs, secrets } = core;
  const links = new KnownLinks(core);
  const web = lazy(async () => (await import("../../pi/web/web.ts")).openWeb(config));

  const delegateTask = turnTool({
    name: "delegate_task",
    description:
      "Start long web research by a background worker, which sees only `task`: make it self-contained. Returns at once; the report comes as a new turn.",
    parameters: z.object({ title: z.string().trim().min(1), task: z.string().trim().min(1) }),
    tier: "admin",
    async run({ title, task }, call) {
      await requireAllowance(core, call.turn);
      return call.commit(async () => {
        await startTask(core, call, cut(secrets.redact(title), 100), task);
        return "Started. The report will come as a new turn.";
      });
    },
  });

  const webSearch = turnTool({
    name: "web_search",
    description: "Search the web, for a quick question.",
    parameters: z.object({ query: z.string().trim().min(1).max(500) }),
    tier: "member",
    async run({ query }, { turn, signal, room, commit }) {
      turn.distrust();
      const { text, urls } = await (await web()).search(secrets.redact(query), signal);
      const results = abridge(secrets.redact(text), room);
      return commit(async () => {
        await links.add(
          turn.conversation.id,
          urls.flatMap((url) => pageOf(url) ?? []),
        );
        return { text: tag("results", { untrusted: "true" }, results), enveloped: true };
      });
    },
  });

  const webRead = turnTool({
    name: "web_read",
    description: "Read a web page whose URL a person wrote here or web_search gave.",
    parameters: z.object({ url: z.string() }),
    tier: "member",
    everyday: true,
    async run({ url }, { turn, signal, commit }) {
      const page = pageOf(url);
      if (!page || !(writtenIn(turn).includes(page) || (await links.has([turn.conversation.id], page)))) {
        throw new Error(
          "Refused: web_read takes only a URL that a person wrote in this conversation or that web_search gave, exactly as written.",
        );
      }
      // Before the reading, since a failure quotes the server too.
      turn.distrust();
      const text = await (await web()).read(page, signal);
      return commit(async () => ({ text: tag("page", { untrusted: "true" }, text), enveloped: true }));
    },
  });

  return {
    name: "research",
    jobs: [researchJobs(core, web)],
    inputs: { report: { followsUp: true } },
    tools: [delegateTask, webSearch, webRead],
    prompt({ turn }) {
      // Only the threads of research tasks have a title.
      const { title, channel } = turn.conversation;
      if (!title) return undefined;
      return `This thread shows a research task and its report. To see them, call channel_read with ${channel}.`;
    },
    async finish(turn) {
      await links.add(turn.conversation.id, writtenIn(turn));
    },
    tidy: () => links.backfill.step(),
    erase: (conversation) => links.erase(conversation),
    buttons: {
      async [STOP_TASK](id, person) {
        const task = await jobs.get(id);
        if (!task || task.state === "done") return "That task has ended already.";
        if (person.tier === "member" && person.id !== task.person.id) return "You may only stop your own work.";
        await jobs.stop(id, person.name);
        return undefined;
      },
    },
    close: async () => (await web.loaded())?.close(),
  };
}

function writtenIn({ inputs }: Turn): string[] {
  return inputs.flatMap(({ kind, text }) => (kind === "message" ? linksIn(text) : []));
}
