import { once } from "node:events";
import { INHERITED_ENVIRONMENT } from "../config/load.ts";
import { ChecksFailed } from "../lib/check.ts";
import { spawnRoundtable } from "../lib/programs.ts";
import { runChecks } from "./doctor/doctor.ts";
import { stopRequested } from "./lifetime.ts";
import { CANCELLED_CODE, hasTerminal, outro } from "./setup/prompts.ts";
import { runWizard } from "./setup/wizard.ts";

/** `roundtable start` where the set-up is not complete: a terminal gets the wizard, and anything else a list. */
export async function firstStart(): Promise<void> {
  if (!hasTerminal()) {
    const checks = await Array.fromAsync(runChecks(process.cwd()));
    throw new ChecksFailed(checks.filter(({ ok }) => !ok));
  }
  const ending = await runWizard(process.cwd(), { check: true });
  if (ending === "cancelled") {
    process.exitCode = CANCELLED_CODE;
  } else if (ending === "ready") {
    outro("All set. Starting the bot: say hello in Discord. Ctrl-C stops it.");
    process.exitCode = await startAfresh();
  } else {
    outro("Put right what is marked ✗, then start again.");
    process.exitCode = 1;
  }
}

/** A process can import the config only once, and this one did so before .env was filled in. */
async function startAfresh(): Promise<number> {
  const bot = spawnRoundtable("start", { stdio: "inherit", env: INHERITED_ENVIRONMENT });
  void stopRequested().then(() => bot.kill());
  const [code] = await once(bot, "exit");
  return code ?? 1;
}
