import { relative, resolve } from "node:path";
import { parseFlags } from "./setup/flags.ts";
import { CANCELLED_CODE, outro } from "./setup/prompts.ts";
import { runWizard } from "./setup/wizard.ts";

/** A project that still has blanks counts as written. Only doctor's exit code says whether it is complete. */
export async function init(dir: string | undefined, options: unknown): Promise<void> {
  const projectDir = resolve(dir ?? ".");
  const flags = parseFlags(options);
  const ending = await runWizard(projectDir, flags);
  const path = relative(process.cwd(), projectDir);
  const start = path ? `roundtable start in ${path}` : "roundtable start (in a clone, npm start)";
  if (ending === "cancelled") process.exitCode = CANCELLED_CODE;
  else if (ending === "ready") outro(`All set. Run ${start}.`);
  else if (ending === "unchecked") outro(`Written, but not checked. Fill in any blanks in .env, then run ${start}.`);
  else outro(`Put right what is marked ✗, then run ${start}.`);
}
