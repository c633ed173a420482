import { z } from "zod";
import { requireAllowance } from "../../core/allowance.ts";
import { authorOf } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { type Call, type TurnTool, turnTool } from "../../core/feature.ts";
import { startJob } from "./background.ts";
import type { Danger } from "./danger.ts";
import { describeShell, LONGEST_TIMEOUT } from "./description.ts";
import type { Shell, ShellMode } from "./shell.ts";

const ON_THE_HOST = "it would run on the bot's machine, with no sandbox.";
const GOES_ONLINE = "It gets the network and the owner's variables.";

/** In the virtual shell their code reaches the workspace alone, where undo covers it. */
const EMULATED = /^(python3?|node|js-exec)$/;

const parameters = z.object({
  command: z.string(),
  timeout: z.number().positive().optional(),
  background: z.boolean().optional(),
});
const withNetwork = parameters.extend({ network: z.boolean().optional() });

export function bashTool(core: Core, mode: ShellMode, shell: () => Promise<Shell>): TurnTool {
  const { config, team, skills } = core;
  let description: string | undefined;
  const dangerOf = async (command: string): Promise<Danger | undefined> =>
    (await import("./danger.ts")).dangerOf(command, mode === "virtual" ? EMULATED : undefined);

  const isConfined = ({ turn }: Call): boolean => mode === "sandbox" && turn.plan.trail.untrusted === true;

  /** A card for a program that is not there would have someone approve a failure. */
  async function hold({ command }: { command: string }, call: Call): Promise<string | undefined> {
    const danger = await dangerOf(command);
    const program = danger?.program ?? (mode === "host" ? /^\s*([\w.+-]+)(\s|$)/.exec(command)?.[1] : undefined);
    if (program && !(await (await shell()).has(program, call.signal))) {
      throw new Error(
        `Not run: the ${mode} shell has no ${program}. Do it another way, or tell the person what is missing.`,
      );
    }
    if (danger?.sends && isConfined(call)) return `${danger.reason}. ${GOES_ONLINE}`;
    return mode === "host" ? ON_THE_HOST : danger?.reason;
  }

  return turnTool<z.output<typeof withNetwork>>({
    name: "bash",
    get description() {
      description ??= describeShell(mode, config);
      return description;
    },
    parameters: mode === "sandbox" ? withNetwork : parameters,
    everyday: true,
    consequential: ({ network }) => mode === "host" || network === true,
    waivable: mode === "sandbox",
    hold,
    step: ({ command, background }) => [background ? "Starting" : "Running", command],
    async lasting({ command, network }) {
      if (mode !== "sandbox") return mode === "host";
      return network === true || (await dangerOf(command))?.reachesOut === true;
    },
    async run({ command: text, timeout, background, network }, call) {
      if (!background && timeout && timeout > Math.max(LONGEST_TIMEOUT, config.limits.commandSeconds)) {
        throw new Error(`Not run: timeout is in seconds, at most ${LONGEST_TIMEOUT}. For longer work, set background.`);
      }
      // A dangerous command gets here only with a go-ahead, which may be a standing one.
      const danger = await dangerOf(text);
      const approved = call.approved || danger !== undefined;
      // Offline, an approved push could only fail and need a second card.
      const offline = isConfined(call) && !network && !(call.approved && danger?.sends);
      const readable = skills.carriedBy(await team.agent(call.agent)).map(({ baseDir }) => baseDir);
      const command = { text, offline, readable, author: authorOf({ turn: call.turn, approved }) };
      if (!background) {
        const { ending: _, ...outcome } = await (await shell()).run(command, call.signal, { seconds: timeout });
        return outcome;
      }
      await requireAllowance(core, call.turn);
      return call.commit(() => startJob(core, call, command, timeout));
    },
  });
}
