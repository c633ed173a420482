import { Workspace } from "../lib/files/confined.ts";
import { code, plain } from "../lib/text/fence.ts";
import { cut, small } from "../lib/text/words.ts";
import type { Write } from "../lib/versions/recorder.ts";
import type { Author } from "../lib/versions/versions.ts";
import type { Core } from "./core.ts";
import type { Outbox } from "./outbox/outbox.ts";
import { type Effects, logOf } from "./records/turn.ts";
import type { Call } from "./tool.ts";

/** Escaped, this much still fits one message. */
const LONGEST = 900;

/** The bot's own line about a lasting change, so that none goes unseen whatever the agent then says. */
export function announceChange(outbox: Outbox, call: Call, change: string): Promise<void> {
  const text = small(plain(cut(`${call.agent} ${change}`, LONGEST)));
  return outbox.say(`change/${call.key}`, call.turn.conversation.id, { text });
}

/** For a tool that is not the bot's own. */
export function outsideEffects(tool: string): Effects {
  return { changes: "outside", irreversible: `The call to ${code(tool)}` };
}

/** Whose log a call's changes to files go in. */
export function authorOf({ turn, approved }: Pick<Call, "turn" | "approved">): Author {
  return { log: logOf(turn), approved };
}

/** Runs a call's work on one file of the workspace, so that it can be undone. */
export async function changeFile(
  { workspaces }: Core<"workspace">,
  call: Pick<Call, "turn" | "approved">,
  path: string,
  work: () => Promise<void>,
  write?: Write,
): Promise<void> {
  const { plan, conversation } = call.turn;
  if (plan.readOnly) throw new Error("Refused: in this turn you may read and run the files, but not change them.");
  const { workDir, versions } = workspaces.of(conversation.scope);
  const location = !conversation.scope.repository && (await new Workspace(workDir).locate(path));
  return location ? versions.replacing(authorOf(call), location, work, write) : work();
}
