// Restarts the bot on changed settings. What is to be done is stored, so a kill at any point leaves it to the next start.
import type { Basics, Core } from "../../core/core.ts";
import { bundleOfTurn } from "../../core/records/turn.ts";
import { faultsOnDisk, inWords } from "../../core/settings/faults.ts";
import { type Pending, pendingIn, SETTINGS_LOCK, senderOf } from "../../core/settings/pending.ts";
import { configWith, isSameConfig } from "../../core/settings/secrets.ts";
import { unlessThrown } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";

type Parts = Core<"chat" | "turns" | "models">;

/** A turn that is cut off resumes, and only pays for one request again. */
const WAIT_FOR_TURNS = 5 * SECOND;
/** A call or a job that is cut off is not made again, and a press during the restart is not heard. */
const WAIT_FOR_WORK = 2 * MINUTE;
const CHECK_HOLDS = MINUTE;
const WAIT_FOR_CHAT = 5 * SECOND;

export function whenInEffect({ restart }: Basics): string {
  return restart
    ? "The bot restarts itself on it once the work under way is over, usually within seconds, and it takes effect then."
    : "This process cannot restart itself, so here it takes effect when it is next started. A bot that runs in Discord follows by itself, where it can restart.";
}

/** Called each second, in the leading process, for as long as a change is pending. */
export async function takeUp(core: Parts, pending: Pending): Promise<void> {
  const { config, clock, signals, log } = core;
  const tellOthers = (): Promise<void> => signals.emit("reload", senderOf(signals).id);
  const stored = unlessThrown(() => configWith(config, {}));
  if (stored && isSameConfig(stored, configWith(config, config.layers))) {
    await settle(core, pending, null, async () => {
      if (!pending.signalled) await tellOthers();
      await say(core, pending, small("The changed settings are in effect."));
    });
    return;
  }
  if (await isBusy(core, pending)) return;
  const isChecked = stored && pending.checked && clock() - pending.at < CHECK_HOLDS;
  const faults = isChecked ? [] : (await faultsOnDisk(core)).map(inWords);
  if (faults.length > 0) {
    log.error(`not restarted on the changed settings: ${faults.join(" ")}`);
    const lines = ["⚠️ The change is saved but not in effect. Put this right, then use `/roundtable reload`:"];
    await settle(core, pending, null, () =>
      say(core, pending, [...lines, ...faults.map((fault) => `- ${plain(fault)}`)].join("\n")),
    );
  } else if (!isChecked && (await isBusy(core, pending))) {
    // Work has begun during the check, which need not be made again at once.
    await settle(core, pending, { ...pending, checked: true, at: clock() }, async () => {});
  } else if (await settle(core, pending, { ...pending, signalled: true }, tellOthers)) core.restart?.();
}

/** Does nothing, and gives false, if a newer change has come. */
function settle({ store }: Parts, { id }: Pending, next: Pending | null, also: () => Promise<void>): Promise<boolean> {
  return store.exclusively(SETTINGS_LOCK, async () => {
    if ((await pendingIn(store).get())?.id !== id) return false;
    await pendingIn(store).set(next);
    await also();
    return true;
  });
}

async function say({ outbox, conversations }: Parts, { id, conversation }: Pending, text: string): Promise<void> {
  if (conversation && conversations.isOurs(conversation)) await outbox.say(`settings/${id}`, conversation, { text });
}

async function isBusy(
  { turns, jobs, cards, outbox, store, clock, conversations }: Parts,
  pending: Pending,
): Promise<boolean> {
  // A turn of the terminal's or the console's is not cut off by this restart.
  const running = (await turns.running()).filter(({ conversation }) => conversations.isOurs(conversation));
  if (running.some(({ id }) => pending.turns.includes(id))) return true;
  const waited = clock() - pending.at;
  if (running.length > 0 && waited < WAIT_FOR_TURNS) return true;
  if (waited < WAIT_FOR_WORK) {
    if ((await jobs.unfinished()).length > 0) return true;
    if ((await cards.openIn()).some(({ turn }) => turn && pending.turns.includes(turn))) return true;
    const begun = store.db.selectFrom("calls").select("key").where("result", "is", null);
    for (const { id } of running) if (await begun.where("turn", "=", id).executeTakeFirst()) return true;
  }
  await Promise.all(pending.turns.map((turn) => outbox.delivered(bundleOfTurn(turn), WAIT_FOR_CHAT)));
  return false;
}
