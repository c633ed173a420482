import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { requireAllowance } from "../../core/allowance.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { tag } from "../../core/inbox/envelope.ts";
import type { Input } from "../../core/inbox/input.ts";
import { scopesOf } from "../../core/inbox/known-links.ts";
import { linksFound, linksIn, linksWritten, pagesOf } from "../../core/inbox/links.ts";
import type { Turn } from "../../core/records/turn.ts";
import { turnTool } from "../../core/tool.ts";
import type { Check } from "../../lib/check.ts";
import { abridge, cut } from "../../lib/text/words.ts";
import { RESEARCH, researchJobs, STOP_TASK, startResearch } from "./job.ts";
import { researcher } from "./subagent.ts";

export async function* checks({ web }: Config): AsyncGenerator<Check> {
  const { whereSearchesGo } = await import("../../pi/web/settings.ts");
  yield { name: "web search", ok: true, detail: whereSearchesGo(web, process.env) };
}

/** Quick searches, background research, and the reading of links. */
export default function research(
  core: Core<"chat" | "turns" | "workspace">,
): Feature<"plan" | "prompt" | "tools" | "end" | "chat" | "process"> {
  const { jobs, secrets } = core;
  const { links, client: web } = core.web;

  const linksOf = (inputs: Input[]): string[] =>
    inputs.flatMap(({ kind, text }) => (kind === "message" ? linksWritten(text) : []));
  const noteLinks = ({ conversation }: Turn, inputs: Input[]): Promise<void> =>
    links.add([conversation.id], linksOf(inputs));

  const delegateTask = turnTool({
    name: "delegate_task",
    description:
      "Start long web research by a background worker, which sees only `task`: make it self-contained. Returns at once; the report comes as a new turn.",
    parameters: z.object({ title: z.string().trim().min(1), task: z.string().trim().min(1) }),
    tier: "admin",
    step: () => ["Starting research"],
    async run({ title, task }, call) {
      await requireAllowance(core, call.turn);
      return call.commit(async () => {
        await startResearch(core, call, cut(secrets.redact(title), 100), task);
        return "Started. The report will come as a new turn.";
      });
    },
  });

  const webSearch = turnTool({
    name: "web_search",
    description: "Search the web, for a quick question.",
    parameters: z.object({ query: z.string().trim().min(1).max(500) }),
    tier: "member",
    readOnly: true,
    effects: { counted: ["made", "web search"] },
    step: ({ query }) => ["Searching for", query],
    async run({ query }, { turn, signal, room, commit }) {
      turn.distrust();
      const { text, urls } = await (await web()).search(secrets.redact(query), signal, turn.conversation.id);
      const results = abridge(secrets.redact(text), room);
      return commit(async () => {
        const found = [...pagesOf(urls), ...linksFound(text, query)];
        await links.add(scopesOf(turn.conversation.id, turn.plan.context), found);
        return { text: tag("results", { untrusted: "true" }, results), enveloped: true };
      });
    },
  });

  const webRead = turnTool({
    name: "web_read",
    description: "Read a web page whose URL a person, an event, a search or a page gave.",
    parameters: z.object({ url: z.string() }),
    tier: "member",
    everyday: true,
    readOnly: true,
    effects: { counted: ["read", "page"] },
    step: ({ url }) => ["Reading", url],
    async run({ url }, call) {
      const { conversation, plan } = call.turn;
      const page = await core.web.read(url, call);
      const { excerpt, RESULT_CHARS } = await import("../../pi/web/tools.ts");
      const { text } = excerpt(page.text, 0, RESULT_CHARS);
      return call.commit(async () => {
        await links.add(scopesOf(conversation.id, plan.context), [page.url, ...linksIn(text)]);
        return { text: tag("page", { untrusted: "true" }, text), enveloped: true };
      });
    },
  });

  return {
    name: "research",
    jobs: [researchJobs(core)],
    inputs: { research: { subagent: researcher(core, web, links) }, report: { followsUp: true } },
    tools: [delegateTask, webSearch, webRead],
    prompt({ turn }) {
      const { opener, channel } = turn.conversation;
      if (opener !== RESEARCH) return undefined;
      return `This thread shows a research task and its report. To see them, call channel_read with ${channel}.`;
    },
    async open({ turn }, opening) {
      if (linksOf(turn.inputs).length > 0) await turn.commit(() => noteLinks(turn, turn.inputs));
      return opening;
    },
    steered: noteLinks,
    // A message that no agent took up may be referred to later.
    finish: async (turn) => (turn.trace.choice ? undefined : noteLinks(turn, turn.inputs)),
    tidy: () => links.backfill(),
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
    close: () => core.web.close(),
  };
}
