// Keeps the store from growing without need. This is the one place that writes other folders' tables: it only empties
// rows that their owners have finished with. Keys stay, since they are what makes each input and post count once.

import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { DAY } from "../lib/time.ts";
import { Setting } from "../store/settings.ts";
import { allowanceKey } from "./allowance.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { Basics, Core } from "./core.ts";
import type { Feature } from "./feature.ts";
import { attachmentPath } from "./inbox/attachments.ts";
import { bundleOfTurn, counterOf } from "./records/turn.ts";

const BOOKKEEPING_KEPT = 30 * DAY;
const BATCH = 100;

/** Works in small batches until nothing is left, or `isClosing`. */
export async function keepHouse(
  core: Core<"chat" | "turns">,
  features: Feature[],
  isClosing: () => boolean,
): Promise<void> {
  const now = core.clock();
  const before = now - BOOKKEEPING_KEPT;
  const { days } = core.config.retention;
  const steps = [
    ...features.flatMap(({ tidy }) => (tidy ? [() => tidy(before)] : [])),
    () => trimTurns(core, before),
    () => trimTheRest(core, before),
    () => eraseExpired(core, features, before, "subagent"),
    ...(days ? [() => eraseExpired(core, features, now - days * DAY)] : []),
  ];
  for (const step of steps) while (!isClosing() && (await step())) await setImmediate();
}

function trimTurns({ store }: Basics, before: number): Promise<boolean> {
  return store.exclusively("housekeeping", async () => {
    const { db } = store;
    const untrimmed = db.selectFrom("turns").select(["id", "request_id", "ended_at"]).where("trace", "is not", null);
    const oldest = await untrimmed.orderBy("id").limit(BATCH).execute();
    const due = oldest.filter(({ ended_at }) => ended_at !== null && ended_at < before);
    if (due.length === 0) return false;
    const ids = due.map(({ id }) => id);
    const counters = due.flatMap(({ id, request_id }) => [allowanceKey(request_id), counterOf(id)]);
    await db.updateTable("turns").set({ plan: null, trace: null }).where("id", "in", ids).execute();
    await db.updateTable("inbox").set({ input: "{}" }).where("turn", "in", ids).execute();
    await db.deleteFrom("calls").where("turn", "in", ids).execute();
    await db.deleteFrom("revisions").where("turn", "in", ids).execute();
    await db.deleteFrom("counters").where("key", "in", counters).execute();
    await db.deleteFrom("settings").where("key", "in", counters).execute();

    // Posts have no time of their own, but each is older than the posts of any later turn.
    const trimmedUpTo = new Setting<number>(store, "housekeeping.outbox");
    const from = (await trimmedUpTo.get()) ?? 0;
    const ofTurns = await db.selectFrom("outbox").select("id").where("bundle", "in", ids.map(bundleOfTurn)).execute();
    const upTo = Math.max(from, ...ofTurns.map(({ id }) => id));
    await db
      .updateTable("outbox")
      .set({ post: null, file: null })
      .where("id", ">", from)
      .where("id", "<=", upTo)
      .whereRef("version", "=", "delivered")
      .execute();
    await trimmedUpTo.set(upTo);
    return true;
  });
}

async function trimTheRest({ store: { db } }: Basics, before: number): Promise<false> {
  await db.deleteFrom("cards").where("outcome", "is not", null).where("expires_at", "<", before).execute();
  await db.deleteFrom("jobs").where("state", "=", "done").where("at", "<", before).execute();
  await db
    .updateTable("inbox")
    .set({ input: "{}" })
    .where("turn", "=", 0)
    .where("at", "<", before)
    .where("input", "!=", "{}")
    .execute();
  return false;
}

/** Deletes the conversations whose last turn ended before `before`. Their channels go on as new conversations. */
async function eraseExpired(
  core: Core<"chat" | "turns">,
  features: Feature[],
  before: number,
  kind?: Conversation["kind"],
): Promise<false> {
  const { store, turns, inbox, config } = core;
  const all = store.db.selectFrom("conversations").select("id");
  const expired = await store.db
    .selectFrom("sessions")
    .select("conversation")
    .distinct()
    .$if(kind !== undefined, (select) => select.where("conversation", "in", all.where("kind", "=", kind ?? "")))
    .where((row) =>
      row(
        row
          .selectFrom("turns")
          .select("ended_at")
          .whereRef("turns.conversation", "=", "sessions.conversation")
          .orderBy("id", "desc")
          .limit(1),
        "<",
        before,
      ),
    )
    .execute();
  for (const { conversation } of expired) {
    await store.transaction(async () => {
      // The lock keeps a turn from starting in between.
      await turns.lock(conversation);
      const [last] = await turns.recent(conversation, 1);
      if ((last?.endedAt ?? before) >= before || (await inbox.waiting(conversation)).length > 0) return;
      await rm(join(config.dataDir, dirname(attachmentPath(conversation, "any"))), { recursive: true, force: true });
      await eraseRows(core, conversation);
      for (const feature of features) await feature.erase?.(conversation);
    });
    await setImmediate();
  }
  return false;
}

async function eraseRows({ store: { db } }: Basics, conversation: string): Promise<void> {
  const sessions = db.selectFrom("sessions").select("id").where("conversation", "=", conversation);
  const turns = db.selectFrom("turns").select("id").where("conversation", "=", conversation);
  await db.deleteFrom("entries").where("session", "in", sessions).execute();
  await db.deleteFrom("sessions").where("conversation", "=", conversation).execute();
  await db.deleteFrom("calls").where("turn", "in", turns).execute();
  await db.deleteFrom("revisions").where("turn", "in", turns).execute();
  await db.deleteFrom("cards").where("conversation", "=", conversation).where("outcome", "is not", null).execute();
  await db.deleteFrom("jobs").where("conversation", "=", conversation).where("state", "=", "done").execute();
  await db.updateTable("turns").set({ plan: null, trace: null }).where("conversation", "=", conversation).execute();
  await db
    .updateTable("inbox")
    .set({ input: "{}" })
    .where("conversation", "=", conversation)
    .where("turn", "is not", null)
    .execute();
  await db
    .updateTable("outbox")
    .set({ post: null, file: null })
    .where("conversation", "=", conversation)
    .where("post", "is not", null)
    .whereRef("version", "=", "delivered")
    .execute();
}
