import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { explain } from "../../src/lib/problem.ts";
import { Searches } from "../../src/pi/web/searches.ts";
import { isKeyless } from "../../src/pi/web/settings.ts";

/** pi-web-access has one wording for a 429, and another for a 200 that is marked as limited. */
const REFUSALS = [
  'Error: Exa MCP rate limit reached (429). Add "exaApiKey" to /tmp/web/web-search.json for unthrottled Exa search: {}',
  'Error: Exa\'s free MCP search hit its rate limit. Add "exaApiKey" to /tmp/web/web-search.json or set EXA_API_KEY.',
];

/** A provider on a clock that moves only when everything waits. `refusal` is given the times of the earlier searches. */
function provider(keyless: boolean, refusal: (sent: number[], now: number) => string | false) {
  let now = 0;
  const timers = new Set();
  const sent = [];
  const searches = new Searches(keyless, {
    after(ms, fire) {
      const timer = { due: now + ms, fire };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  });
  const call = async (_, { queries }) => {
    const text = refusal(sent, now);
    sent.push(now);
    return { text: text || `Found ${queries}`, failed: Boolean(text) };
  };
  async function search(queries: string, signal = new AbortController().signal) {
    const results = Promise.all([...queries].map((query) => searches.run(call, query, {}, signal).catch(explain)));
    for (await setImmediate(); timers.size > 0; await setImmediate()) {
      const [next] = [...timers].sort((a, b) => a.due - b.due);
      now = next.due;
      next.fire();
    }
    return results;
  }
  return { search, sent };
}

test("keyless searches go two a second, so none of a batch is refused", async () => {
  const { search, sent } = provider(
    true,
    (times, now) => times.filter((at) => at > now - 1000).length >= 2 && REFUSALS[0],
  );
  expect(await search("abcde")).toEqual([..."abcde"].map((query) => `Found ${query}`));
  expect(sent).toEqual([0, 0, 1000, 1000, 2000]);
});

test("searches with a key go at once, and one that meets a rate limit is tried again", async () => {
  const { search, sent } = provider(
    false,
    (times) => times.length === 2 && "Error: Brave Search API error 429: slow down",
  );
  expect(await search("abc")).toEqual(["Found a", "Found b", "Found c"]);
  expect(sent).toEqual([0, 0, 0, 2000]);
});

test.each(REFUSALS)(
  "a used-up allowance is named with its limit and the fix, until a search works again: %#",
  async (text) => {
    let refusals = 4;
    const { search, sent } = provider(true, () => refusals-- > 0 && text);
    const [error] = await search("a");
    expect(error).toMatch(/allowance is used up.*50 searches a day.*EXA_API_KEY.*web\.searxngUrl/s);
    expect(error).not.toContain("web-search.json");
    expect(sent).toEqual([0, 2000, 7000]);
    expect(await search("b")).toEqual([error]);
    expect(sent).toHaveLength(4);
    expect(await search("c")).toEqual(["Found c"]);
    refusals = 1;
    expect(await search("d")).toEqual(["Found d"]);
  },
);

test("another failure is not tried again, and names no file of the package's", async () => {
  const { search, sent } = provider(false, () => 'Error: The key is wrong. Set "key" in /tmp/.web/web-search.json');
  expect(await search("a")).toEqual(["The search failed: The key is wrong."]);
  expect(sent).toHaveLength(1);
});

test("searches that are stopped while they wait are never sent", async () => {
  const stop = new AbortController();
  const { search, sent } = provider(true, (_, now) => now > 0 && (stop.abort() ?? false));
  await search("abcde", stop.signal);
  expect(sent).toHaveLength(3);
});

test("only Exa without a key is keyless", () => {
  const kinds = [
    isKeyless({}, {}),
    isKeyless({}, { EXA_API_KEY: "k" }),
    isKeyless({ searxngUrl: "http://a.test" }, {}),
  ];
  expect(kinds).toEqual([true, false, false]);
});
