// What an installation holds before anything is timed: a first day's worth, or a busy year's.
import { DatabaseSync } from "node:sqlite";
import { fingerprint } from "../../src/features/holds/allowed.ts";
import { termLine } from "../../src/lib/text/search.ts";
import { DAY } from "../../src/lib/time.ts";
import { repeatLastTurn } from "../history.ts";
import type { Site } from "./site.ts";

/** How many of each, in the small installation and in the large. */
const AMOUNTS = {
  agents: [3, 200],
  turnsBeforeCompaction: [10, 9000],
  turnsSince: [5, 1000],
  messagesToSearch: [20, 50_000],
  memories: [10, 4900],
  teamMemories: [3, 500],
  schedules: [3, 500],
  allowedCalls: [3, 200],
  skills: [3, 200],
  files: [10, 5000],
  documents: [10, 10_000],
  daysOfUse: [1, 365],
};

function times<T>(site: Site, what: keyof typeof AMOUNTS, make: (index: number) => T): T[] {
  return Array.from({ length: site.pick(...AMOUNTS[what]) }, (_, index) => make(index));
}

export function agentsOf(site: Site): object[] {
  return times(site, "agents", (n) => ({
    name: `agent-${n}`,
    displayName: `Agent ${n}`,
    prompt: site.prose(200, 2000),
  }));
}

export async function populate(site: Site): Promise<void> {
  const { stage } = site;
  writeFiles(site);
  await site.restart();
  const last = agentsOf(site).at(-1).name;
  await stage.until("the agents' channels", () => stage.discord.channels.some(({ name }) => name === last));
  await stage.until("the documents to be read", () => stage.bot.output.includes("knowledge: up to date"), 600_000);
  await converse(site);
  await stage.stop();
  writeRows(site);
  await site.restart();
}

function writeFiles(site: Site): void {
  const { stage, texts } = site;
  times(site, "files", (n) => stage.project.write(`data/work/notes/${n % 5}/${n}.md`, texts.prose(2000)));
  times(site, "documents", (n) =>
    stage.project.write(`data/knowledge/handbook/${n % 20}/${n}.md`, texts.markdown(2000)),
  );
  times(site, "skills", (n) => {
    const skill = `---\nname: skill-${n}\ndescription: ${texts.sentence()}\n---\n\n${texts.markdown(site.pick(1, 15_000))}`;
    stage.project.write(`data/skills/skill-${n}/SKILL.md`, skill);
  });
}

async function converse(site: Site): Promise<void> {
  const { stage, texts, veteran: channel } = site;
  const talk = async (copies: keyof typeof AMOUNTS) => {
    await site.turn(texts.sentence(), { channel });
    await site.turn(texts.sentence(), { channel });
    await repeatLastTurn(stage, site.pick(...AMOUNTS[copies]));
  };
  await talk("turnsBeforeCompaction");
  await stage.discord.owner.run(channel, "/roundtable compact");
  await stage.waitForPost(/Compacted|left as it is/, { channel });
  await talk("turnsSince");
}

/** Straight into the store, since the tools would take many minutes. */
function writeRows(site: Site): void {
  const { stage, texts } = site;
  const person = { id: stage.discord.owner.id, name: stage.discord.owner.name };
  const conversation = "discord:agent-0";
  using db = new DatabaseSync(stage.project.path("data/roundtable.db"));
  const insert = (table: string, rows: object[]) => {
    const columns = Object.keys(rows[0]);
    const statement = db.prepare(`insert into ${table} (${columns}) values (${columns.map((name) => `:${name}`)})`);
    for (const row of rows) statement.run(row);
  };
  const memory = (person: string) => (n: number) => {
    return { person, kind: n % 10 ? "note" : "core", text: JSON.stringify(texts.prose(40 + texts.number(400))) };
  };
  const schedule = (n: number) => {
    const job = { agent: "agent-0", person, title: texts.words(4), prompt: texts.prose(300), cron: "0 8 1 1 *" };
    const due_at = Date.now() + (n + 1) * DAY;
    return { conversation, person: person.id, due_at, schedule: JSON.stringify({ ...job, failuresInARow: 0 }) };
  };
  const allowed = (n: number) => {
    const call = { name: "bash", args: { command: `rm -r build/${n}` } };
    return { id: fingerprint("agent-0", call), agent: "agent-0", call: JSON.stringify(call) };
  };
  const message = (n: number) => {
    const text = texts.words(n % 2 ? 15 : 60);
    const place = { id: 2 ** 45 + n, turn: 1, conversation, source: `old/${n}` };
    return { ...place, speaker: person.name, at: Date.now() - DAY, untrusted: 0, text, terms: termLine(text) };
  };
  const dayOfUse = (n: number) => {
    const day = new Date(Date.now() - (n + 1) * DAY).toISOString().slice(0, 10);
    const spend = { calls: 20, input: texts.number(1e5), output: 9000, cache_read: 1e5, cache_write: 0, usd: 0.2 };
    const busy = times(site, "agents", (agent) => `agent-${agent}`).filter((_, agent) => (agent + n) % 5 === 0);
    return busy.flatMap((agent) => ["turn", "judge"].map((purpose) => ({ day, agent, purpose, ...spend })));
  };
  db.exec("begin");
  insert("memories", [...times(site, "memories", memory(person.id)), ...times(site, "teamMemories", memory("team"))]);
  insert("schedules", times(site, "schedules", schedule));
  insert("allowed", times(site, "allowedCalls", allowed));
  insert("history", times(site, "messagesToSearch", message));
  insert("ledger", times(site, "daysOfUse", dayOfUse).flat());
  db.exec("commit");
}
