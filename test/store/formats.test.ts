// Every format that a release has written must still open. test/fixtures/make.ts writes the fixtures.

import { copyFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { tablesOf } from "../../src/store/catalogue.ts";
import { FORMAT } from "../../src/store/migrations.ts";
import { test } from "../support/concurrent.ts";
import { postgresDatabase } from "../support/databases.ts";
import { createStage, type Stage } from "../support/stage.ts";
import { contentsOf, DIALECTS, open } from "./setup.ts";

const formats = Array.from({ length: FORMAT }, (_, index) => index + 1);

const fixture = (format: number, file: string) =>
  fileURLToPath(new URL(`../fixtures/format-${format}/${file}`, import.meta.url));

const configOf = (stage: Stage, url?: string) =>
  parseConfig({ model: "scripted/main", database: { url } }, stage.project.dir);

/** Format 3 renamed a table, two columns and some keys, and took cards out of the search. */
function asInFormat3({ tasks, turns, counters, ...tables }) {
  const withContext = (json: string) =>
    JSON.stringify(JSON.parse(json), (key, value) => {
      if (key === "context") return { requestId: value.errand, ...value, errand: undefined };
      if (!value?.trail) return value;
      return Object.fromEntries(
        Object.entries(value).map(([name, each]) => [name.replace(/^trail$/, "context"), each]),
      );
    });
  return {
    ...tables,
    ...(tables.history && {
      history: tables.history.map((row) => (row.source.startsWith("card/") ? { ...row, text: "", terms: "  " } : row)),
    }),
    inbox: tables.inbox.map((row) => ({ ...row, input: withContext(row.input) })),
    cards: tables.cards.map((row) => ({ ...row, card: withContext(row.card) })),
    jobs: tasks.map(({ task, ...row }) => ({ ...row, job: withContext(task) })),
    turns: turns.map(({ errand, plan, ...row }) => ({ ...row, request_id: errand, plan: withContext(plan) })),
    counters: counters
      .map((row) => ({ ...row, key: row.key.replace(/^errand\//, "allowance/").replace(/^round\//, "turn/") }))
      .sort((a, b) => (a.key < b.key ? -1 : 1)),
  };
}

/** A migration may add to a trace. */
function withTracesRead({ turns, ...tables }) {
  return { ...tables, turns: turns.map((row) => ({ ...row, trace: JSON.parse(row.trace) })) };
}

/** Asks the bot for what the fixture's run left it. */
async function expectItRemembers(stage: Stage): Promise<void> {
  const toolCalls = [{ name: "agent_list" }, { name: "memory_search", args: { query: "Ísafjörður" } }];
  stage.agent = ({ toolResult }) => (toolResult ? "Done." : { toolCalls });
  const stdin = "What do you know?\n/roundtable schedule list\n/roundtable allowed\n";
  const { code, output } = await stage.run(["chat"], { stdin });
  expect(code).toBe(0);
  for (const shown of ["Done.", "New year", "notes.txt"]) expect(output).toContain(shown);
  const seen = JSON.stringify(stage.requests("agent").at(-1)?.body.messages);
  for (const known of ["Kestrel", "Editor", "desk", "Lives in Ísafjörður"]) expect(seen).toContain(known);
}

describe.for(formats)("format %i", (format) => {
  test("its database opens with every row, and the bot remembers", async (context) => {
    const stage = await createStage(context);
    const config = configOf(stage);
    copyFileSync(fixture(format, "roundtable.db"), stage.project.path("data/roundtable.db"));
    const before = (await contentsOf(config)) ?? {};
    for (const { name, columns } of tablesOf(format)) {
      expect(Object.keys(before[name]?.[0] ?? {}), `the migrations of format ${format} made ${name}`).toEqual(columns);
    }
    await (await open(context, config)).close();
    const expected = format < 3 ? asInFormat3(before) : before;
    expect(withTracesRead(await contentsOf(config))).toMatchObject(withTracesRead(expected));
    await expectItRemembers(stage);
  });

  test.for(DIALECTS)("its backup is restored into %s with the same rows", async (dialect, context) => {
    const url = dialect === "postgres" ? await postgresDatabase(context) : undefined;
    const [original, stage] = [
      await createStage(context),
      await createStage(context, { config: { database: { url } } }),
    ];
    copyFileSync(fixture(format, "roundtable.db"), original.project.path("data/roundtable.db"));
    await (await open(context, configOf(original))).close();

    expect(await stage.run(["restore", fixture(format, "backup.tar.gz")])).toMatchObject({ code: 0, stderr: "" });
    expect(await contentsOf(configOf(stage, url))).toEqual(await contentsOf(configOf(original)));
    await expectItRemembers(stage);
    stage.agent = ({ toolResult }) => toolResult ?? { toolCalls: [{ name: "skill_read", args: { name: "tides" } }] };
    expect((await stage.run(["chat"], { stdin: "And the skill?\n" })).stdout).toContain("Spring tides follow");
  });
});
