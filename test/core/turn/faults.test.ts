import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { cardSays, discreet, heardAfter, raise, risky, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { query } from "../../support/postgres.ts";
import { startStage } from "../../support/stage.ts";

/** The next `times` rows that are written to the table fail with that SQLSTATE. A sequence outlives the rollback. */
const failing = (table: string, state: string, times: number) => `
  create sequence ${table}_faults;
  create function fail_${table}() returns trigger language plpgsql as $$ begin
    if nextval('${table}_faults') <= ${times} then raise exception 'injected' using errcode = '${state}'; end if;
    return new; end $$;
  create trigger fault before insert or update on ${table} for each row execute function fail_${table}()`;

test.for([
  ["a deadlock", "40P01"],
  ["a lost connection", "08006"],
])("%s costs no go-ahead, and no request is paid for twice", async ([, state], context) => {
  const url = await postgresDatabase(context);
  const stage = await startStage(context, { agent: discreet, config: { database: { url } } });
  const card = await raise(stage, [risky("a")]);
  await stage.idle();
  for (const table of ["cards", "entries"]) await query(url, failing(table, state, 2));
  await stage.time.hurry(heardAfter(stage, () => stage.discord.owner.say(stage.entry, "yes")));
  await cardSays(stage, card, "Approved");
  expect([runs(stage), stage.requests("agent").length]).toEqual([["a"], 2]);
});

test("an error that lasts while a turn ends shows the answer once, and the next message is taken", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await tell(stage, "One");
  await stage.idle();
  using db = new DatabaseSync(stage.project.path("data/roundtable.db"), { timeout: 5000 });
  db.exec("create trigger fault before insert on entries begin select raise(abort, 'injected'); end");
  await tell(stage, "Two");
  await stage.waitForPost("could not be stored");
  db.exec("drop trigger fault");
  await tell(stage, "Three");
  expect(stage.requests("agent")).toHaveLength(3);
});

test("when a card expires, its agent reads so in its next turn, and the hand-off that waits on it is answered", async (context) => {
  const agents = [{ name: "editor", displayName: "Editor", prompt: "You edit." }];
  const stage = await startStage(context, { agent: discreet, config: { agents } });
  await tell(stage, order({ name: "message_agent", args: { to: "editor", text: order(risky("a")) } }));
  await stage.idle();
  const channel = stage.discord.channel("editor");
  const asked = stage.requests("agent").length;
  expect((await heardAfter(stage, () => stage.time.advance(DAY))).text).toMatch(/No full answer.*expired/);
  await stage.idle();
  expect(stage.requests("agent")).toHaveLength(asked + 1);
  await stage.ask("Any news?", "Heard", { channel });
  expect(stage.requests("agent").at(-1).text).toMatch(/closed with no answer.*echo a >> runs/s);
});
