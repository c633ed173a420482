// From a slash command until its answer, or the post that ends its work, is in Discord.
import type { OptionValues } from "../../src/testing/discord/interactions.ts";
import type { Command } from "../../src/testing/discord/world/records.ts";
import { textOf } from "../../test/support/talk.ts";
import { pausedProject } from "./project-tools.ts";
import type { Site } from "./site.ts";
import { newSchedule } from "./team-tools.ts";
import { type Case, demand, type Group } from "./timing.ts";

interface CommandCase extends Pick<Case, "large" | "once" | "restart" | "pauseMs"> {
  /** May first do what the command needs. */
  options?(site: Site): OptionValues | undefined | Promise<OptionValues | undefined>;
  /** Fits its answer, and no refusal. */
  gives: RegExp;
  /** The post that ends its work. */
  until?: RegExp;
  /** One follows its answer. */
  hasPicture?: boolean;
}

const OLD = "10,000 turns";
/** The bot edits at most one message a second in a channel, and later posts wait behind that. */
const EDIT_GAP_MS = 1000;
const TIERS = { simple: "scripted/second", standard: "scripted/main", complex: "scripted/third" };

async function writeFiles(site: Site): Promise<undefined> {
  const folder = site.newName();
  const command = `mkdir ${folder}; for n in $(seq ${site.pick(1, 200)}); do echo $n > ${folder}/$n.txt; done`;
  await site.use("bash", { command }, { channel: site.veteran });
}

async function startJobs(site: Site): Promise<undefined> {
  await site.stage.discord.owner.run(site.veteran, "/roundtable stop");
  const toolCalls = Array(site.pick(1, 5)).fill({ name: "bash", args: { command: "sleep 60", background: true } });
  await site.turn("Start them.", { channel: site.veteran, first: { toolCalls } });
}

const scheduleId = async (site: Site) => ({ id: String((await newSchedule(site)).id) });

const CASES: Record<string, CommandCase> = {
  "/roundtable status": { gives: /agent-1/, large: "200 agents", restart: {} },
  "/roundtable why": { gives: /main/, large: OLD },
  "/roundtable usage": { gives: /\$/, hasPicture: true, large: "A year" },
  "/roundtable skills": { gives: /skill-1/, large: "200 skills" },
  "/roundtable knowledge": { gives: /handbook/, large: "10,000 documents" },
  "/roundtable allowed": { gives: /may call/, large: "200 calls" },
  // A change would restart the bot under the next case.
  "/roundtable budget": { options: () => ({ limit: "40" }), gives: /roundtable\.config\.ts/ },
  "/roundtable settings": { gives: /budget\.projectUsd/ },
  // With a name that it takes, it opens a form and has no answer to time.
  "/roundtable secret": { options: () => ({ name: "DISCORD_TOKEN" }), gives: /\.env/ },
  "/roundtable instructions": { gives: /AGENTS\.md/ },
  "/roundtable schedule list": { gives: /repeats/, large: "500 schedules" },
  "/roundtable schedule run": { options: scheduleId, gives: /^Running/ },
  "/roundtable schedule cancel": { options: scheduleId, gives: /^Cancelled/ },
  "/roundtable tasks": {
    options: (site) => pausedProject(site).then(() => undefined),
    gives: /Waiting for you/,
    large: "40 tasks",
  },
  "/roundtable task": {
    options: async (site) => ({ id: await pausedProject(site), action: "cancel" }),
    gives: /^Cancelled/,
    large: "40 tasks",
  },
  "/model": { options: () => ({ model: "scripted/main" }), gives: /scripted\/main/ },
  "/effort": { options: () => ({ level: "auto" }), gives: /auto/ },
  "/fast": { options: () => ({ state: "off" }), gives: /off/ },
  "/external-thinking on": { gives: /\bon\b/ },
  "/external-thinking mode": { options: () => ({ mode: "soft" }), gives: /soft/ },
  "/external-thinking status": { gives: /soft|hard/ },
  "/external-thinking off": { gives: /off/ },
  "/automodel setup": { options: () => TIERS, gives: /scripted\/third/ },
  "/automodel tier": { options: () => ({ tier: "simple", thinking: "low" }), gives: /low/ },
  "/automodel classifier": { options: () => ({ model: "scripted/judge" }), gives: /scripted\/judge/ },
  "/automodel menu": { gives: /simple/ },
  "/automodel status": { gives: /simple/ },
  "/automodel on": { gives: /\bon\b/ },
  "/automodel off": { gives: /off/ },
  "/roundtable jobs": { options: startJobs, gives: /sleep 60/, large: "5 jobs" },
  "/roundtable stop": { options: startJobs, gives: /Ended/, large: "5 jobs" },
  "/roundtable undo": {
    options: writeFiles,
    gives: /^Undoing/,
    until: /undid a turn/,
    pauseMs: EDIT_GAP_MS,
    large: `200 files; ${OLD}`,
    restart: {},
  },
  "/roundtable redo": {
    async options(site) {
      await writeFiles(site);
      const after = site.veteran.messages.at(-1);
      await site.stage.discord.owner.run(site.veteran, "/roundtable undo");
      await site.stage.waitForPost("undid a turn", { channel: site.veteran, after });
    },
    gives: /^Redoing/,
    until: /redid a turn/,
    pauseMs: EDIT_GAP_MS,
    large: `200 files; ${OLD}`,
  },
  "/roundtable retry": {
    options: (site) => site.turn("Hello.", { channel: site.veteran }).then(() => undefined),
    gives: /^Trying/,
    until: /^Answered/,
    pauseMs: EDIT_GAP_MS,
    large: OLD,
  },
  "/roundtable compact": {
    async options(site) {
      // A shorter conversation has nothing to summarise.
      const files = [{ name: "log.txt", data: site.texts.prose(20_000) }];
      for (let turn = 0; turn < 6; turn++) await site.turn("Read this.", { channel: site.veteran, files });
    },
    gives: /^Compacting/,
    until: /Compacted/,
    pauseMs: EDIT_GAP_MS,
    large: "1,000 turns since the last",
    once: true,
  },
  "/roundtable new": {
    gives: /fresh/,
    until: /A new conversation starts/,
    large: OLD,
    once: true,
    pauseMs: EDIT_GAP_MS,
  },
  "/roundtable reload": { gives: /^The config is sound/ },
};

function commandCase(name: string, { options, gives, until, hasPicture, ...rest }: CommandCase): Case {
  return {
    name,
    ...rest,
    async prepare(site) {
      const { stage, veteran: channel } = site;
      const { owner, requests } = stage.discord;
      const values = await options?.(site);
      const readies = () => stage.bot.logs.filter(({ msg }) => msg === "ready");
      const starts = readies().length;
      return async () => {
        const [began, after] = [Date.now(), channel.messages.at(-1)];
        const interaction = await owner.run(channel, name, values);
        demand(textOf(interaction), gives);
        if (name.endsWith("reload")) return (await stage.until("the restart", () => readies()[starts])).time - began;
        if (hasPicture) await stage.until("the picture", () => interaction.replies.some(({ files }) => files[0]));
        if (until) return (await stage.waitForPost(until, { channel, after })).createdAt - began;
        return requests.findLast(({ line }) => line.includes(interaction.token)).at - began;
      };
    },
  };
}

function linesOf({ name, options = [] }: Command): string[] {
  const subcommands = options.filter(({ type }) => type <= 2).flatMap(linesOf);
  return subcommands.length > 0 ? subcommands.map((rest) => `${name} ${rest}`) : [name];
}

export const commands: Group = {
  cases: Object.entries(CASES).map(([name, how]) => commandCase(name, how)),
  offered: ({ stage }) => stage.discord.guild.commands.flatMap(linesOf).map((line) => `/${line}`),
};
