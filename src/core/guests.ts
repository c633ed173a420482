// A guest's turn is an ordinary one with most of the bot left out: see `Feature.forGuests`. It has a session of its own in
// the conversation, so nothing that a member's turn has read is ever in it.
import type { Person } from "../lib/access.ts";
import { momentIn } from "../lib/local-time.ts";
import type { Basics } from "../store/basics.ts";
import { Setting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { Inbox } from "./inbox/inbox.ts";

type Parts = Basics & { inbox: Inbox };

/** Set while the agent waits for a person in this conversation, and answers only a mention. */
export function keepsQuiet(store: Store, conversation: string): Setting<boolean> {
  return new Setting(store, `quiet/${conversation}`);
}

/** How many of a guest's messages have been taken on that day, up to that moment. */
export async function sentThatDay({ inbox, calendar }: Parts, { id }: Person, at: number): Promise<number> {
  const dawn = momentIn(calendar.day(at), calendar.timeZone) ?? 0;
  return inbox.sentBetween(id, dawn - 1, at);
}

/** Notes that a guest has been told of a limit. Returns whether that is news. */
export async function tellOnce(parts: Parts, guest: Person): Promise<boolean> {
  const isNews = !(await wasTold(parts, guest));
  await notice(parts, guest).set(limitsNow(parts));
  return isNews;
}

/** Whether a guest's message is not even stored. The first one past the count is, so that its turn can say so. */
export async function isTurnedAway(parts: Parts, guest: Person, at: number): Promise<boolean> {
  return (
    (await wasTold(parts, guest)) || (await sentThatDay(parts, guest, at)) > parts.config.limits.guestMessagesPerDay
  );
}

async function wasTold(parts: Parts, guest: Person): Promise<boolean> {
  return (await notice(parts, guest).get()) === limitsNow(parts);
}

function notice({ store }: Basics, { id }: Person): Setting<string> {
  return new Setting(store, `guest-told/${id}`);
}

/** A notice holds until the day ends or a limit changes. */
function limitsNow({ calendar, clock, config }: Basics): string {
  return [calendar.day(clock()), config.limits.guestMessagesPerDay, ...Object.values(config.budget)].join();
}
