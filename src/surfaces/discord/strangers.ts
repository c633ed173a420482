import type { Person } from "../../lib/access.ts";
import { DAY } from "../../lib/time.ts";
import type { Basics } from "../../store/basics.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

const MOST_KEPT = 20;

/** Who last wrote to the bot directly without having access, newest first. */
export function strangers(store: Store): Setting<(Person & { at: number })[]> {
  return new Setting(store, "discord.strangers");
}

/** For the log and for doctor, once a day for each. Nobody is notified, so a stranger can bother nobody. */
export function noteStranger({ store, log }: Basics, person: Person, at: number): Promise<void> {
  return store.transaction(async () => {
    const known = (await strangers(store).get()) ?? [];
    if (known.some((each) => each.id === person.id && at - each.at < DAY)) return;
    const others = known.filter(({ id }) => id !== person.id);
    await strangers(store).set([{ ...person, at }, ...others].slice(0, MOST_KEPT));
    log.info({ person }, "a direct message from someone without access was ignored; see access in the config");
  });
}
