import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { DAY } from "../../src/lib/time.ts";
import { contentsOf, DIALECTS } from "../store/setup.ts";
import { postgresDatabase } from "../support/databases.ts";
import { bash, discreet, raise, resultOf, risky, tell } from "../support/holds.ts";
import { startStage } from "../support/stage.ts";

describe.for(DIALECTS)("on %s", (dialect) => {
  async function setUp(context, more = {}) {
    const database = { url: dialect === "postgres" ? await postgresDatabase(context) : undefined };
    const stage = await startStage(context, { agent: discreet, config: { database, ...more } });
    const rows = () => contentsOf(parseConfig({ model: "scripted/main", database }, stage.project.dir));
    const pass = async (days: number) => {
      await stage.idle();
      stage.time.advance(days * DAY);
      await stage.idle();
    };
    return { stage, rows, pass };
  }

  test("after 30 days bookkeeping is trimmed, and keys, totals, links and the transcript stay", async (context) => {
    const { stage, rows, pass } = await setUp(context);
    await tell(stage, "Petrel is at http://127.0.0.1:9/petrel");
    await resultOf(stage, bash("echo Petrel"));
    await stage.discord.owner.press(await raise(stage, [risky("Petrel")]), "Deny");
    await pass(20);
    await tell(stage, "Fulmar is new");
    const before = await rows();
    await pass(11);

    const { entries, history, ...after } = await rows();
    expect([entries, history]).toEqual([before.entries, before.history]);
    expect(JSON.stringify(after)).not.toContain("Petrel");
    expect(JSON.stringify(after.inbox)).toContain("Fulmar");
    expect([after.calls, after.cards]).toEqual([[], []]);
    for (const table of ["inbox", "outbox"])
      expect(after[table].map(({ key }) => key)).toEqual(expect.arrayContaining(before[table].map(({ key }) => key)));
    expect([after.ledger, after.turns.length]).toEqual([before.ledger, before.turns.length]);
    expect(stage.posts().filter(({ deleted }) => deleted)).toEqual([]);
    expect(await resultOf(stage, { name: "web_read", args: { url: "http://127.0.0.1:9/petrel" } })).not.toContain(
      "a person wrote",
    );
    expect(await resultOf(stage, { name: "web_read", args: { url: "http://127.0.0.1:9/other" } })).toContain(
      "a person wrote",
    );
  });

  test("with retention.days a quiet conversation goes with its files, and one in use stays", async (context) => {
    const { stage, rows, pass } = await setUp(context, { retention: { days: 7 } });
    const { dm } = stage.discord.owner;
    await tell(stage, "Petrel", { files: [{ name: "log.txt", data: "Petrel ".repeat(1000) }] });
    await stage.ask("Fulmar", "Heard", { channel: dm });
    await pass(5);
    await stage.ask("Still here", "Heard", { channel: dm });
    await pass(3);
    const stored = JSON.stringify(await rows());
    expect([stored.includes("Petrel"), stored.includes("Fulmar")]).toEqual([false, true]);
    const attachments = stage.project.path("data/attachments");
    expect(readdirSync(attachments, { recursive: true })).toEqual(["incoming"]);
    expect(JSON.stringify((await tell(stage, "Hello")).body)).not.toContain("Petrel");
  });
});
