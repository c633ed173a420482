import { once } from "node:events";
import { machineTimeZone, timeZone } from "../../config/fields.ts";
import { CONFIG_FILE } from "../../config/load.ts";
import { spawnRoundtable } from "../../lib/programs.ts";
import { whereSearchesGo } from "../../pi/web/settings.ts";
import type { Flags } from "./flags.ts";
import { Project } from "./project.ts";
import { askText, Cancelled, hasTerminal, intro, log, outro } from "./prompts.ts";
import type { Setup } from "./setup.ts";

/** "unchecked" is a project that was written with --no-check. */
export type Ending = "ready" | "incomplete" | "unchecked" | "cancelled";

/** Sets a project up. Each step saves as it goes and skips what is settled, so a second run carries on. */
export async function runWizard(dir: string, flags: Flags): Promise<Ending> {
  const project = await Project.open(dir);
  const setup: Setup = { project, flags, attended: hasTerminal() && !flags.yes };
  intro(`Setting up Roundtable in ${dir}`);
  project.prepare();
  try {
    await takeSteps(setup);
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    if (project.get("model")) project.writeConfig();
    outro("Stopped. Your answers are saved: run roundtable init to carry on.");
    return "cancelled";
  } finally {
    for (const advice of project.advice) log.warn(advice);
  }
  if (!flags.check) {
    // Doctor says so otherwise.
    log.info(whereSearchesGo(project.config?.web ?? {}, process.env));
    return "unchecked";
  }
  log.step("Checking everything with roundtable doctor.\n");
  // A process can import the config only once, and this one did so before .env was filled in.
  const doctor = spawnRoundtable("doctor", { cwd: dir, stdio: ["ignore", "inherit", "inherit"] }, ["--setup"]);
  const [code] = await once(doctor, "exit");
  return code === 0 ? "ready" : "incomplete";
}

async function takeSteps(setup: Setup): Promise<void> {
  const { project, flags } = setup;
  // Pi may be imported only once the project is open.
  const { providerStep } = await import("./provider-step.ts");
  const { blankModelStep, modelStep } = await import("./model-step.ts");
  const { discordStep } = await import("./discord-step.ts");

  if (flags.discordApiUrl) project.choose("apiUrl", flags.discordApiUrl);
  if (flags.guild) project.choose("guild", flags.guild);
  const source = await providerStep(setup);
  if (source) await modelStep(setup, source);
  else blankModelStep(setup);
  await timeZoneStep(setup);
  project.writeConfig();
  if (!project.config) log.success(`Wrote ${CONFIG_FILE}.`);
  await discordStep(setup);
}

async function timeZoneStep({ project, flags, attended }: Setup): Promise<void> {
  if (flags.timeZone) {
    await project.chooseTimeZone(flags.timeZone);
  } else if (attended && project.lacksTimeZone) {
    await project.chooseTimeZone(await askText("Which time zone are your schedules in?", timeZone, machineTimeZone()));
  }
}
