import { expect, test, vi } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { Setting } from "../../../src/store/settings.ts";
import { Store } from "../../../src/store/store.ts";
import { boardOf } from "../../support/board.ts";
import { startStage } from "../../support/stage.ts";

const POSTS = 10_000;
const STILL_OPEN = 900;

test("10,000 finished posts add few queries and requests to a start, a message and a search", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  await boardOf(stage).open(["a"]);
  await stage.idle();
  const queries = vi.spyOn(Store.prototype, "db", "get");
  context.onTestFinished(() => queries.mockRestore());

  async function measure(): Promise<{ queries: number; requests: number }> {
    await stage.stop();
    const before = discord.requests.length;
    queries.mockClear();
    await stage.start();
    await stage.ask("Hello", "Done.");
    await stage.idle();
    const { core, surface, conversation } = boardOf(stage);
    const all = await core.conversations.all();
    const owner = { id: discord.owner.id, name: "Olivia", tier: "owner" as const };
    expect((await surface.searchable(owner, all, await conversation("a"))).length).toBe(all.length);
    return { queries: queries.mock.calls.length, requests: discord.requests.length - before };
  }

  const few = await measure();
  const { store } = boardOf(stage).core;
  const forum = discord.channel("tasks");
  discord.gateway.drop({ resumable: false, stayDown: true });
  await store.transaction(async () => {
    for (let index = 0; index < POSTS; index++) {
      const post = discord.owner.post(forum, `Part ${index}`, "Old.");
      const [id, channel] = [`discord:#${index}`, post.id];
      discord.owner.retag(post, "Done");
      if (index >= STILL_OPEN) post.archivedAt = stage.time.now() - 2 * DAY - index;
      const row = {
        id,
        surface: "discord",
        kind: "thread",
        host: "coordinator",
        parent: "discord:coordinator",
        channel,
      };
      await store.db.insertInto("conversations").values(row).execute();
      await store.db.insertInto("tags").values({ conversation: id, tag: "Done", shown: "Done" }).execute();
      await store.db.insertInto("cursors").values({ channel, message: channel }).execute();
    }
    await new Setting(store, "discord.tagsCompared").set(stage.time.now());
  });
  await stage.stop();
  discord.gateway.restore();

  const many = await measure();
  expect(many.requests).toBeLessThan(few.requests + 20);
  expect(many.queries).toBeLessThan(few.queries + STILL_OPEN / 2);
});
