// The tools that work on what the bot stores.
import type { Site } from "./site.ts";
import type { ToolCase } from "./tool-case.ts";

const agent = (site: Site) => ({ name: site.newName(), display_name: "New", prompt: site.prose(200, 20_000) });
const group = (site: Site) => ({ name: site.newName(), members: ["agent-1", "agent-2"] });
const memory = (site: Site) => ({ kind: "note", text: site.prose(60, 2000) });
const schedule = (site: Site) => ({ title: site.texts.words(3), prompt: site.prose(60, 10_000), cron: "0 8 1 1 *" });
const skill = (site: Site) => ({ name: site.newName(), description: "A skill", body: site.prose(500, 50_000) });

/** Has a tool make something, and gives its name. */
async function named(site: Site, tool: string, args: { name: string }) {
  await site.use(tool, args);
  return { name: args.name };
}

/** Has a tool make something, and gives its id. */
async function numbered(site: Site, tool: string, args: object) {
  return { id: Number(/#(\d+)/.exec((await site.use(tool, args)).result)[1]) };
}

export const newSchedule = (site: Site) => numbered(site, "schedule_create", schedule(site));

export const teamTools: Record<string, ToolCase> = {
  agent_list: { gives: /agent-2/ },
  agent_get: { args: () => ({ name: "agent-1" }), gives: /Agent 1/ },
  agent_stop: { args: () => ({ name: "agent-2" }), gives: /agent-2's/ },
  agent_create: { args: agent, gives: /^Created/, large: "20,000 characters" },
  agent_update: {
    args: (site) => ({ name: "agent-2", prompt: site.prose(200, 20_000) }),
    gives: /^Updated/,
    large: "20,000 characters",
  },
  group_create: { args: group, gives: /^Done/ },
  group_update: {
    args: async (site) => ({ ...(await named(site, "group_create", group(site))), host: "agent-2" }),
    gives: /^Done/,
  },
  archive: { args: (site) => named(site, "agent_create", agent(site)), gives: /^Done/ },
  unarchive: {
    args: async (site) => named(site, "archive", await named(site, "agent_create", agent(site))),
    gives: /^Done/,
  },
  message_agent: {
    args: (site) => ({ to: "agent-1", text: site.prose(100, 8000) }),
    gives: /^Sent/,
    large: "8,000 characters",
  },
  channel_post: {
    args: (site) => ({ channel: "general", text: site.prose(100, 8000) }),
    gives: /^Posted/,
    large: "8,000 characters",
  },
  channel_read: {
    args(site) {
      const limit = site.pick(5, 100);
      const general = site.stage.discord.channel("general");
      for (let said = 0; said < limit; said++) site.stage.discord.alice.say(general, site.prose(80, 600));
      return { channel: "general", limit };
    },
    gives: /Alice/i,
    large: "100 messages",
  },
  ask_user: {
    args: (site) => ({
      question: `Which one? ${site.prose(20, 1400)}`,
      options: Array.from({ length: site.pick(2, 25) }, () => site.texts.words(3)),
    }),
    until: "Which one?",
    gives: /^(?!Answered)/,
    large: "25 options",
  },
  notify_owner: { args: (site) => ({ text: site.prose(100, 6000) }), gives: /^Sent/, large: "6,000 characters" },
  think: {
    async args(site) {
      await site.stage.discord.owner.run(site.stage.entry, "/external-thinking on", { mode: "soft" });
      return { thought: site.prose(200, 6000) };
    },
    after: ({ stage }) => stage.discord.owner.run(stage.entry, "/external-thinking off"),
    gives: /^Shown/,
    large: "6,000 characters",
  },
  memory_add: { args: memory, gives: /#\d+/, large: "Beside 4,900" },
  memory_search: { args: (site) => ({ query: `mi ${site.texts.words(4)}` }), gives: /#\d+/, large: "5,400 memories" },
  memory_remove: { args: (site) => numbered(site, "memory_add", memory(site)), gives: /^Forgot/ },
  history_search: {
    args: (site) => ({ query: `mi ${site.texts.words(4)}` }),
    gives: /agent-0/,
    large: "50,000 messages",
  },
  knowledge_search: {
    args: (site) => ({ query: `mi ${site.texts.words(site.pick(4, 30))}` }),
    gives: /source "handbook/,
    large: "10,000 documents",
  },
  knowledge_read: { args: () => ({ source: "handbook/1/1.md" }), gives: /.{1000}/s, large: "10,000 documents" },
  knowledge_add: {
    args(site) {
      const source = `${site.newName()}.md`;
      site.stage.project.write(`data/work/${source}`, site.texts.markdown(site.pick(2000, 1e6)));
      return { collection: "handbook", source };
    },
    gives: /find it now/,
    large: "1 MB, beside 10,000 documents",
  },
  tool_call: { args: () => ({ name: "agent_list", arguments: "{}" }), gives: /agent-2/ },
  schedule_create: { args: schedule, gives: /^Schedule created/ },
  schedule_list: { gives: /#\d+/, large: "500 schedules" },
  schedule_update: {
    args: async (site) => ({ ...(await newSchedule(site)), cron: "30 9 2 2 *" }),
    gives: /^Schedule changed/,
  },
  schedule_cancel: { args: newSchedule, gives: /^Schedule cancelled/ },
  skill_write: { args: skill, gives: /^Saved/, large: "50,000 characters" },
  skill_read: { args: (site) => named(site, "skill_write", skill(site)), gives: /.{200}/s, large: "50,000 characters" },
  skill_delete: { args: (site) => named(site, "skill_write", skill(site)), gives: /^Deleted/ },
  manual: {
    args: (site) => ({ topic: site.pick("backup", "how do I move a backup to Postgres and keep schedules running") }),
    gives: /backup/,
    large: "A question of 12 words",
  },
  model_list: { args: (site) => site.pick({ query: "scripted" }, {}), gives: /\$/, large: "No query" },
};
