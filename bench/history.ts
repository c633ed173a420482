import { DatabaseSync } from "node:sqlite";
import { MODEL_MS } from "../test/support/load.ts";
import type { Stage } from "../test/support/stage.ts";
import { onStage, quantile } from "./measure.ts";

const STORED_TURNS = 10_000;
/** About as many of these short turns as fit below the size at which a conversation compacts itself. */
const SINCE_COMPACTION = 1400;
const SAMPLES = 15;

/** A new conversation against one with 10,000 stored turns, at its slowest: just before it next compacts. */
export function history() {
  const options = {
    config: { agents: [{ name: "fresh", displayName: "Fresh", prompt: "" }] },
    agent: () => ({ text: "That is the answer to your question.", delayMs: MODEL_MS }),
    judge: () => ({ text: '{"thinking": {"level": "low", "confidence": 0.9}}', delayMs: MODEL_MS }),
  };
  return onStage(options, async (stage) => {
    const ask = async (channel = stage.entry) => {
      const question = stage.discord.owner.say(channel, "What is the answer to my next question?");
      const reply = await stage.waitForPost("That is the answer", { channel, after: question });
      return reply.createdAt - question.createdAt;
    };
    await ask();
    await ask();
    await repeatLastTurn(stage, STORED_TURNS - SINCE_COMPACTION - 3);
    await stage.discord.owner.run(stage.entry, "/roundtable compact");
    await stage.waitForPost("Compacted");
    await ask();
    await repeatLastTurn(stage, SINCE_COMPACTION);

    const [fresh, long] = [[], []];
    for (let sample = 0; sample < SAMPLES; sample++) {
      fresh.push(await ask(stage.discord.channel("fresh")));
      long.push(await ask());
    }
    const row = (times: number[]) => ({ "ms to the reply, median": quantile(times, 0.5) });
    return { "a new conversation": row(fresh), "10,000 stored turns": row(long) };
  });
}

/** Copies every row of the newest turn, which is much faster than running it again. */
export async function repeatLastTurn(stage: Stage, times: number): Promise<void> {
  await stage.stop();
  using db = new DatabaseSync(stage.project.path("data/roundtable.db"));
  const { last } = db.prepare("select max(id) as last from turns").get();
  const copies = `with recursive copy(n) as (select ${last} + 1 union all select n + 1 from copy where n < ${last} + ${times})`;
  db.exec(`
    ${copies} insert into turns (id, conversation, request_id, person, plan, trace, ended_at)
      select n, conversation, 'copy/' || n, person, plan, trace, ended_at from copy, turns where id = ${last};
    ${copies} insert into inbox (key, conversation, kind, person, rank, input, at, turn)
      select 'copy/' || n, conversation, kind, person, rank, input, 0, n from copy, inbox where turn = ${last};
    ${copies} insert into outbox (key, bundle, conversation, speaker, post, delivered, message)
      select 'copy/' || n, 'turn/' || n, conversation, speaker, post, 1, n from copy, outbox where bundle = 'turn/${last}';
    ${copies} insert into entries (session, turn, entry_id, entry)
      select session, n, entry_id || n, json_set(entry, '$.id', entry_id || n) from copy, entries where turn = ${last}
      order by n, entries.id`);
  await stage.start();
}
