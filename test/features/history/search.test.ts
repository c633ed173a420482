import { expect } from "vitest";
import { Conversations } from "../../../src/core/chat/conversations.ts";
import { searchHistory } from "../../../src/features/history/search.ts";
import { termLine } from "../../../src/lib/text/search.ts";
import { configFor, DIALECTS, open } from "../../store/setup.ts";
import { test } from "../../support/concurrent.ts";

test.for(DIALECTS)(
  "on %s, thousands of newer matches hide neither a better one nor a readable one",
  async (dialect, context) => {
    const { store } = await open(context, await configFor(context, dialect), "chat");
    const conversations = new Conversations(store, "discord");
    const [quiet, busy] = [await conversations.home("quiet"), await conversations.home("busy")];
    const row = (id: number, conversation: string, text: string) => ({
      ...{ id, turn: id, conversation, source: `message/${id}`, speaker: "Ann", at: id, untrusted: 0 },
      ...{ text, terms: termLine(text) },
    });
    const rows = Array.from({ length: 3500 }, (_, index) => row(index + 2, busy.id, `Invoice ${index + 2}`));
    await store.db
      .insertInto("history")
      .values([row(1, quiet.id, "The invoices go to Marlinspike"), ...rows])
      .execute();
    const find = async (query: string, readable = async (all) => all) =>
      (await searchHistory(store, { query, limit: 2, readable })).hits.map(({ message }) => message);

    expect(await find("invoice")).toEqual(["3501", "3500"]);
    expect(await find("invoice marlinspike unicorn")).toEqual(["1", "3501"]);
    expect(await find("invoice", async (all) => all.filter(({ id }) => id === quiet.id))).toEqual(["1"]);
  },
);
