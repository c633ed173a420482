import { describe, expect, type TestContext, test } from "vitest";
import { Archive } from "../../src/core/archive.ts";
import { Cards } from "../../src/core/cards.ts";
import { Conversations } from "../../src/core/chat/conversations.ts";
import { Inbox } from "../../src/core/inbox/inbox.ts";
import { Jobs } from "../../src/core/jobs/jobs.ts";
import { Turns } from "../../src/core/records/turns.ts";
import { Stops } from "../../src/core/stops.ts";
import { Team } from "../../src/core/team/team.ts";
import { query } from "../support/postgres.ts";
import { configFor, DIALECTS, open } from "./setup.ts";

const editor = { name: "editor", displayName: "Editor", prompt: "You tighten drafts." };

async function setUp(context: TestContext, dialect) {
  const config = await configFor(context, dialect);
  const { store, signals, queue } = await open(context, config, "chat");
  const team = new Team(store, signals);
  await team.save(editor);
  return { config, store, signals, queue, team };
}

describe.for(DIALECTS)("the team on %s", (dialect) => {
  test("a change shows at once in this process, and one that is rolled back never does", async (context) => {
    const { team } = await setUp(context, dialect);
    await team.find("editor");
    await team.save({ ...editor, model: "a/kept" });
    const undone = team.edit(async () => {
      await team.save({ ...editor, model: "a/undone" });
      expect(await team.find("editor")).toMatchObject({ model: "a/undone" });
      throw new Error("rolled back");
    });
    await expect(undone).rejects.toThrow("rolled back");
    expect(await team.find("editor")).toMatchObject({ model: "a/kept" });
  });

  test("without any signal, another process finds a new member at once and a change soon", async (context) => {
    const { store, team } = await setUp(context, dialect);
    const deaf = new Team(store, { on() {}, async emit() {} });
    await deaf.find("editor");
    await team.save({ name: "desk", members: ["editor"], host: "editor" });
    expect(await deaf.group("desk")).toMatchObject({ host: "editor" });
    await team.save({ ...editor, model: "a/new" });
    await expect.poll(() => deaf.find("editor")).toMatchObject({ model: "a/new" });
  });
});

test("on Postgres, archiving an agent whose own turn is editing the team does not deadlock", async (context) => {
  const { config, store, signals, queue, team } = await setUp(context, "postgres");
  const conversations = new Conversations(store, "discord");
  const inbox = new Inbox(store, queue("turns"));
  const turns = new Turns(store, inbox, signals, Date.now);
  const jobs = new Jobs({ store, conversations }, queue("jobs"));
  const stops = new Stops({
    store,
    conversations,
    inbox,
    turns,
    jobs,
    cards: new Cards({ store, conversations, clock: Date.now }),
  });
  const archive = new Archive({ store, conversations, team, stops });
  const lease = await turns.claim((await conversations.home("editor")).id);

  const [turnHasLock, archiveWaits] = [Promise.withResolvers(), Promise.withResolvers()];
  const turn = turns.under(lease, async () => {
    turnHasLock.resolve();
    await archiveWaits.promise;
    await team.edit(() => team.save({ ...editor, skills: ["tides"] }));
  });
  await turnHasLock.promise;
  const archiving = archive.put("editor", "Owner");
  const waiting = "select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  await expect.poll(() => query(config.database.url, waiting)).toHaveLength(1);
  archiveWaits.resolve();

  await Promise.all([turn, archiving]);
  expect(await team.agents()).toMatchObject([{ skills: ["tides"], archived: true }]);
});
