import { describe, expect, type TestContext, test } from "vitest";
import { Conversations } from "../../src/core/chat/conversations.ts";
import type { Surface } from "../../src/core/chat/surface.ts";
import { Inbox } from "../../src/core/inbox/inbox.ts";
import type { Input } from "../../src/core/inbox/input.ts";
import { LeaseLost } from "../../src/core/jobs/supervisor.ts";
import { Outbox } from "../../src/core/outbox/outbox.ts";
import { Sessions } from "../../src/core/records/sessions.ts";
import { Turns } from "../../src/core/records/turns.ts";
import { Stops } from "../../src/core/stops.ts";
import { Secrets } from "../../src/lib/secrets.ts";
import { Cursors } from "../../src/surfaces/discord/cursors.ts";
import { configFor, DIALECTS, open } from "./setup.ts";

const NOW = Date.UTC(2031, 0, 1);

function message(person: string, text: string): Input {
  return {
    kind: "message",
    person: { id: person, name: person },
    text,
    at: NOW,
    context: { requestId: text, began: NOW },
  };
}

describe.for(DIALECTS)("the queries of turns on %s", (dialect) => {
  async function setUp(context: TestContext) {
    const { store, signals, queue } = await open(context, await configFor(context, dialect), "chat");
    const conversations = new Conversations(store, "discord");
    const inbox = new Inbox(store, queue("turns"));
    const turns = new Turns(store, inbox, signals, () => NOW);
    const { id } = await conversations.home("editor");
    const take = async () => (await turns.under(await turns.claim(id), () => turns.next(id))) ?? expect.fail("no turn");
    const say = (person: string, text: string) => inbox.add(text, id, message(person, text));
    return { store, signals, conversations, inbox, turns, id, take, say };
  }

  test("a conversation is made once, and found by its channel and its host", async (context) => {
    const { conversations } = await setUp(context);
    const made = await Promise.all([1, 2, 3].map(() => conversations.direct("ann", "editor")));
    expect(new Set(made.map(({ id }) => id)).size).toBe(1);
    await conversations.attach("discord:editor", "42");
    expect(await conversations.inChannel("42")).toMatchObject({ id: "discord:editor", kind: "home" });
    expect(await conversations.hostedBy("editor")).toHaveLength(2);
  });

  test("messages count once, and are taken in order, one writer's together", async (context) => {
    const { inbox, turns, id, take, say } = await setUp(context);
    await Promise.all([say("ann", "one"), say("ann", "one")]);
    await say("ann", "two");
    await say("bob", "see HTTP://example.org");
    expect(await inbox.backlog()).toEqual(new Map([[id, 3]]));
    expect(await inbox.sentBetween("ann", NOW - 1, NOW)).toBe(2);
    expect(await inbox.sentBetween("ann", NOW - 2, NOW - 1)).toBe(0);

    const first = await take();
    expect(first.inputs.map(({ text }) => text)).toEqual(["one", "two"]);
    expect((await take()).turn.id, "an unfinished turn comes first").toBe(first.turn.id);
    await turns.end(first.turn.id);
    const second = await take();
    expect(await turns.recent(id, 5)).toMatchObject([{ id: second.turn.id, endedAt: null }, { endedAt: NOW }]);
    expect(await inbox.messagesBetween(0, 100, "http")).toMatchObject([{ person: { id: "bob" } }]);
  });

  test("only a message that still waits can be changed or dropped", async (context) => {
    const { inbox, id, take, say } = await setUp(context);
    await say("ann", "taken");
    await take();
    await say("ann", "edited");
    await say("ann", "deleted");
    await inbox.revise("taken", message("ann", "too late"));
    await inbox.revise("edited", message("ann", "better"));
    await inbox.revise("deleted");
    expect(await inbox.find("taken")).toMatchObject({ input: { text: "taken" }, waiting: false });
    expect(await inbox.waiting(id)).toMatchObject([{ text: "better" }]);
  });

  test("a stop marks the running turn and drops what waits, for one person if asked", async (context) => {
    const { store, inbox, turns, id, take, say } = await setUp(context);
    await say("ann", "one");
    await take();
    await say("ann", "two");
    await say("bob", "three");
    const none = async () => [];
    const others = { cards: { openIn: none }, jobs: { unfinishedOnAnySurface: none }, inputKinds: {} };
    const stops = new Stops({
      store,
      conversations: new Conversations(store, "discord"),
      inbox,
      turns,
      ...others,
    } as never);
    expect((await stops.stop({ conversation: id, by: "Bob", only: "bob" })).own).toMatchObject([
      { kind: "input", input: { text: "three" } },
    ]);
    expect((await stops.stop({ conversation: id, by: "Owner" })).own).toMatchObject([
      { kind: "input", input: { text: "two" } },
      { kind: "turn" },
    ]);
    expect(await turns.running(id)).toMatchObject([{ stoppedBy: "Owner" }]);
    expect((await inbox.backlog()).size).toBe(0);
  });

  test("a channel's cursor never moves back, and keeps its reason until it is given another", async (context) => {
    const cursors = new Cursors((await setUp(context)).store);
    await cursors.advance("general", "999999999999999999", "no access");
    await cursors.advance("general", "1000000000000000001");
    await cursors.advance("general", "1000000000000000000");
    await cursors.advance("general", "999999999999999999");
    expect(await cursors.get("general")).toMatchObject({ message: "1000000000000000001", unheard: "no access" });
    await cursors.advance("general", "5", null);
    expect(await cursors.get("general")).toMatchObject({ message: "1000000000000000001", unheard: null });
  });

  test("only the newest lease can write", async (context) => {
    const { turns, id } = await setUp(context);
    const leases = await Promise.all([1, 2, 3].map(() => turns.claim(id)));
    const writes = leases.map((lease) => turns.under(lease, async () => lease.epoch).catch((error) => error));
    const outcomes = await Promise.all(writes);
    expect(outcomes.filter((outcome) => !(outcome instanceof LeaseLost))).toEqual([3]);
  });

  test("a transcript is read back in order, from the first entry that a compaction kept", async (context) => {
    const { store, id } = await setUp(context);
    const sessions = new Sessions(store);
    const session = await sessions.create(id, "editor");
    const entry = (name: string, keepsFrom?: string) => ({ id: name, json: JSON.stringify({ id: name }), keepsFrom });
    await sessions.save(session, 1, [entry("a"), entry("b")]);
    await sessions.save(session, 2, [entry("c"), entry("summary", "b")]);
    const { earlier, ofThisTurn } = await sessions.entries(session, 2);
    expect([earlier, ofThisTurn]).toEqual([[entry("b").json], [entry("c").json, entry("summary").json]]);
    await sessions.retire(id, NOW);
    const next = await sessions.create(id, "editor");
    expect(await sessions.live(id)).toEqual([next]);
  });

  test("a bundle of posts is sent, edited and removed row by row", async (context) => {
    const { store, signals, id } = await setUp(context);
    const surface = { name: "discord", paginate: async (text: string) => text.split("|") } as Surface;
    const outbox = new Outbox(store, signals, new Secrets(), surface);
    const rows = () => store.db.selectFrom("outbox").select(["post", "version"]).orderBy("id").execute();
    await outbox.say("reply", id, { text: "one|two|three", speaker: "editor" });
    await outbox.say("reply", id, { text: "one|2", speaker: "editor" });
    await outbox.sayOnce("reply", id, { text: "again" });
    expect(await rows()).toEqual([
      { post: '{"text":"one"}', version: 1 },
      { post: '{"text":"2","silent":true}', version: 2 },
      { post: null, version: 2 },
    ]);
    expect(await outbox.lastSaid(id)).toBe("reply");
  });
});
