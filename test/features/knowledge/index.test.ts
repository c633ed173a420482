import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyChanges } from "../../../src/features/knowledge/blocks.ts";
import { Inverter, rankPassages } from "../../../src/features/knowledge/bm25.ts";
import { LONGEST_PASSAGE, passagesOf } from "../../../src/features/knowledge/passages.ts";
import { searchKnowledge } from "../../../src/features/knowledge/search.ts";
import { configFor, DIALECTS, open } from "../../store/setup.ts";

const SEEDED = { seed: 28, numRuns: 100 };

test("passages are the whole text, in order, and none is too long or tears a character", () => {
  const piece = fc.constantFrom(
    "# Title\n",
    "### Deep\n",
    "[Page 2]\n",
    "```\n",
    "word ".repeat(200),
    "🌊".repeat(999),
    "\n\n",
    "x",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      const text = pieces.join("");
      const passages = passagesOf(text);
      expect(passages.map((each) => each.text).join("")).toBe(text);
      for (const { start, text: own } of passages) {
        expect(text.startsWith(own, start) && own.isWellFormed() && own.length <= LONGEST_PASSAGE).toBe(true);
      }
    }),
    SEEDED,
  );
});

test("a passage knows its page, its headings and its columns, and a comment in code is no heading", () => {
  const places = (text: string, isTable?: boolean) => passagesOf(text, isTable).map(({ place }) => place);
  expect(places("# A\n## B\none\n```\n# code\n```\n### C\ntwo\n## D\nthree")).toEqual(["A > B", "A > B > C", "A > D"]);
  expect(places("[Page 1]\n# A\none\n[Page 2]\n[Page 3]\nthree")).toEqual(["page 1, A", "page 2, A", "page 3, A"]);
  expect(places(`berth,fee\n${"North,4\n".repeat(300)}`, true)).toEqual(["", "columns: berth,fee"]);
});

test("documents of one passage rank as by the textbook's BM25, however they are spread over blocks", () => {
  const words = fc.array(fc.constantFrom(..."abcdefg"), { minLength: 1, maxLength: 12 });
  const blocks = fc.array(fc.array(words, { minLength: 1, maxLength: 8 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(blocks, words, (blocks, query) => {
      const all = blocks.flat();
      const usual = all.flat().length / all.length;
      const textbook = all.map((document) =>
        query.reduce((sum, term) => {
          const [holders, times] = [
            all.filter((each) => each.includes(term)).length,
            document.filter((each) => each === term).length,
          ];
          const idf = Math.log(1 + (all.length - holders + 0.5) / (holders + 0.5));
          return sum + (idf * times * 2.2) / (times + 1.2 * (0.25 + (0.75 * document.length) / usual));
        }, 0),
      );
      let id = 0;
      const layouts = blocks.map((block) => block.map((document) => [id++, document.length]));
      const inverted = blocks.map((block) => {
        const inverter = new Inverter();
        for (const document of block) inverter.add(document);
        return inverter.postings;
      });
      const terms = query.map((term) => ({
        weight: 1,
        lists: inverted.map((each, block) => [block, each.get(term) ?? []]),
      }));
      const ranked = rankPassages(layouts, terms, { most: 100, each: 1 });
      expect(ranked).toHaveLength(textbook.filter(Boolean).length);
      for (const { document, score } of ranked) expect(score / 2).toBeCloseTo(textbook[document]);
    }),
    SEEDED,
  );
});

test.for(DIALECTS)(
  "on %s, the best of thousands is found by a long question, also after its neighbours change",
  async (dialect, context) => {
    const { store } = await open(context, await configFor(context, dialect), "chat");
    const { signal } = new AbortController();
    const document = (path: string, text: string) => ({
      collection: "c",
      path,
      stamp: "",
      digest: "",
      passages: passagesOf(text),
    });
    const filler = (from: number) =>
      Array.from({ length: 700 }, (_, n) => ({ now: document(`f${from + n}`, `Harbour notice w${n % 30}`) }));
    await applyChanges(store, [...filler(0), { now: document("old", "Harbour notice about Marlinspike") }], signal);
    await applyChanges(store, filler(700), signal);
    await applyChanges(store, [{ now: document("long", "## Part\nHarbour harbour notice.\n".repeat(40)) }], signal);
    const paths = async (query: string) =>
      (await searchKnowledge(store, { query, collections: ["c"] })).hits.map(({ path }) => path);
    const question = `${Array.from({ length: 30 }, (_, n) => `w${n}`).join(" ")} harbour marlinspike`;
    expect((await paths(question))[0]).toBe("old");
    expect(new Set(await paths("harbour")).size).toBe(10);
    expect(await paths("part")).toEqual(Array(10).fill("long"));

    const known = await store.db.selectFrom("documents").selectAll().where("path", "like", "f%").execute();
    await applyChanges(
      store,
      known.map((old) => ({ old })),
      signal,
    );
    expect(await paths("marlinspike w1")).toEqual(["old"]);
    expect(await store.db.selectFrom("postings").select("term").where("term", "=", "w1").execute()).toEqual([]);
  },
);
