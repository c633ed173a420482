import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { requireAllowance } from "../../core/allowance.ts";
import { authorOf } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import { allows, isHost } from "../../lib/hosts.ts";
import { seldom } from "../../lib/json-schema.ts";
import { memoize } from "../../lib/memoize.ts";
import { isWithin, realLocation } from "../../lib/paths.ts";
import { findProgram } from "../../lib/programs.ts";
import { runningIn, startJob } from "./background.ts";
import type { Push } from "./pushes.ts";
import type { ShellMode } from "./running/backend.ts";
import type { Shell } from "./shell.ts";

export const BASH = "bash";

const ON_THE_HOST = "it would run on the bot's machine, with no sandbox.";
const GOES_ONLINE = "It gets the network and the owner's variables.";
const PREVIEW_SECONDS = 10;

const parameters = z.object({
  command: z.string(),
  cwd: seldom(z.string().optional()),
  timeout: z.number().positive().optional(),
  background: z.boolean().optional(),
});
const host = z.string().refine(isHost, "not a host. Write it like pypi.org, with no https:// or path.");
const withNetwork = parameters.extend({ network: z.boolean().optional(), hosts: z.array(host).optional() });

type Args = z.output<typeof withNetwork>;

/** In seconds. */
const LONGEST_TIMEOUT = 1800;

const WELL_KNOWN = "git node python3 uv gcc go cargo java curl jq sqlite3 ffmpeg pandoc gh".split(" ");

export function bashTool(core: Core<"chat" | "turns" | "workspace" | "team">, shell: Shell): TurnTool {
  const { config, team, skills } = core;
  const { mode, workDir } = shell;
  const read = memoize(async ({ command }: Args) => (await import("./danger.ts")).readCommand(command, mode));
  const isConfined = ({ turn }: Call): boolean => mode === "sandbox" && turn.plan.context.untrusted === true;

  /** A scope's own hosts need no go-ahead after untrusted text, so asking for the network may gain nothing more. */
  function wantsMore({ network, hosts = [] }: Args, { turn }: Call): boolean {
    const granted = turn.conversation.scope.grants?.hosts ?? [];
    const isGranted = granted.length > 0 && hosts.every((each) => allows(granted, each));
    return network === true && !(isGranted && Object.keys(config.sandbox.env).length === 0);
  }

  const pushesOf = memoize(async (args: Args): Promise<Push[]> => {
    const { danger, programs } = await read(args);
    if (mode !== "sandbox" || !danger?.sends) return [];
    const cwd = await folderOf(workDir, args.cwd);
    return (await import("./pushes.ts")).pushesIn(programs, async (text) => {
      const result = await shell.run({ text, cwd, offline: true }, new AbortController().signal, {
        seconds: PREVIEW_SECONDS,
      });
      return result.failed ? undefined : result.text;
    });
  });

  /** A card for a program or a folder that is not there would have someone approve a failure. */
  async function hold(args: Args, call: Call): Promise<string | undefined> {
    await folderOf(workDir, args.cwd);
    const { danger } = await read(args);
    const program = danger?.program ?? (mode === "host" ? /^\s*([\w.+-]+)(\s|$)/.exec(args.command)?.[1] : undefined);
    if (program && !(await shell.has(program, call.signal))) {
      throw new Error(
        `Not run: the ${mode} shell has no ${program}. Do it another way, or tell the person what is missing.`,
      );
    }
    if (danger?.sends && isConfined(call)) return `${danger.reason}. ${GOES_ONLINE}`;
    if (mode === "host") return ON_THE_HOST;
    return call.turn.conversation.scope.repository && danger?.onlyDeletes ? undefined : danger?.reason;
  }

  async function notAllowed(hosts: string[], { turn }: Call): Promise<string[]> {
    const allowed = await core.hosts.allowedIn(turn.plan.context, turn.conversation.scope);
    return (await import("./needs.ts")).withCompanions(hosts).filter((each) => !allows(allowed, each));
  }

  async function hosts(args: Args, call: Call): Promise<string[]> {
    if (mode !== "sandbox") return [];
    const named = (await import("./needs.ts")).hostsNamedIn((await read(args)).programs);
    const pushedTo = (await pushesOf(args)).flatMap(({ host }) => host ?? []);
    return notAllowed([...(args.hosts ?? []), ...named, ...pushedTo], call);
  }

  return turnTool<Args>({
    name: BASH,
    description: describeShell(mode, config),
    parameters: mode === "sandbox" ? withNetwork : parameters,
    aliases: { cmd: "command", workdir: "cwd", working_directory: "cwd", dir: "cwd", run_in_background: "background" },
    everyday: true,
    effects: { changes: "outside", counted: ["ran", "command"] },
    consequential: (args, call) => mode === "host" || wantsMore(args, call),
    waivable: mode === "sandbox",
    hold,
    hosts,
    preview: async (args) => (await pushesOf(args)).map(({ summary }) => summary).join("\n"),
    step: ({ command, background }) => [background ? "Starting" : "Running", command],
    async lasting(args) {
      if (mode !== "sandbox") return mode === "host";
      return args.network === true || (await read(args)).danger?.reachesOut === true;
    },
    async run(args, call) {
      const { command: text, timeout, background } = args;
      if (!background && timeout && timeout > Math.max(LONGEST_TIMEOUT, config.limits.commandSeconds)) {
        throw new Error(`Not run: timeout is in seconds, at most ${LONGEST_TIMEOUT}. For longer work, set background.`);
      }
      // A dangerous command gets here only with a go-ahead, which may be a standing one.
      const { danger } = await read(args);
      const approved = call.approved || danger !== undefined;
      // Offline, an approved push could only fail and need a second card.
      const offline = isConfined(call) && !wantsMore(args, call) && !(call.approved && danger?.sends);
      const { turn, agent, signal } = call;
      const readable = skills.carriedBy(await team.agent(agent)).map(({ baseDir }) => baseDir);
      const cwd = await folderOf(workDir, args.cwd);
      const author = turn.conversation.scope.repository ? undefined : authorOf({ turn, approved });
      const command = { text, cwd, agent, offline, readable, author, readOnly: turn.plan.readOnly };
      if (background) {
        await requireAllowance(core, turn);
        return call.commit(() => startJob(core, call, command, timeout));
      }
      const reachable = await core.hosts.reachableIn(turn.plan.context, turn.conversation.scope, offline);
      const result = await shell.run({ ...command, hosts: reachable }, signal, { seconds: timeout });
      return {
        text: result.text,
        failed: result.failed,
        waiting: /\bsleep\b/.test(text) && (await runningIn(core, turn.conversation.id)).length > 0,
        ...(result.refused.length > 0 && { needsHosts: await notAllowed(result.refused, call) }),
      };
    },
  });
}

async function folderOf(workDir: string, cwd: string | undefined): Promise<string | undefined> {
  if (!cwd) return undefined;
  const root = await realLocation(workDir);
  const folder = await realLocation(resolve(root, cwd.replace(/^~(?=\/|$)/, "."))).catch(() => undefined);
  if (folder && isWithin(root, folder) && (await stat(folder).catch(() => undefined))?.isDirectory()) return folder;
  throw new Error(`Not run: cwd must be a folder in the workspace, and ${cwd} is not. Make it first, or use cd.`);
}

/** What is really there, so that an agent does not find out by failing. */
function describeShell(mode: ShellMode, { limits, sandbox }: Config): string {
  const times = `timeout: seconds, ${limits.commandSeconds} by default. background: for servers and long work; wakes you at its end.`;
  return `Run a command, afresh in the workspace. ${describePlace(mode, sandbox)} ${times}`;
}

/** A result says when a command needs `network` or `hosts`, so they are not explained here. */
function describePlace(mode: ShellMode, { domains }: Config["sandbox"]): string {
  if (mode === "virtual") {
    return "An emulated shell with text tools, jq, sqlite3, unzip, python3 and node (standard library only), and no network or git.";
  }
  const programs = WELL_KNOWN.filter((name) => findProgram(name)).join(", ");
  if (mode === "host") return `It runs on the bot's machine, with its network. It has ${programs}.`;
  const allowed = domains.length > 0 ? `It may reach ${domains.join(", ")}. ` : "";
  return `A sandbox with ${programs}. ${allowed}A new host raises a card.`;
}
