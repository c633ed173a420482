import dns from "node:dns";
import { lookup } from "node:dns/promises";
import { syncBuiltinESMExports } from "node:module";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { pinLookups } from "../../src/pi/web/pin-lookups.ts";
import { chooseProvider } from "../../src/pi/web/settings.ts";
import { excerpt } from "../../src/pi/web/tools.ts";
import { startWeb } from "../support/web.ts";

test("a key selects its provider, and the package gets no other variable", () => {
  const env = { EXA_API_KEY: " ", BRAVE_API_KEY: "b", TAVILY_API_KEY: "t", PI_ALLOW_BROWSER_COOKIES: "1" };
  expect(chooseProvider({ allowRanges: [] }, env)).toEqual({ provider: "brave", env: { BRAVE_API_KEY: "b" } });
});

test("the user's own server wins over any key", () => {
  const web = { searxngUrl: "http://127.0.0.1:8888", allowRanges: [] };
  expect(chooseProvider(web, { BRAVE_API_KEY: "b" })).toEqual({ provider: "searxng", env: {} });
});

test("the keys of chat models select nothing", () => {
  const env = { OPENAI_API_KEY: "o", GEMINI_API_KEY: "g", PERPLEXITY_API_KEY: "p", XAI_API_KEY: "x" };
  expect(chooseProvider({ allowRanges: [] }, env)).toEqual({ provider: "exa", env: {} });
});

test("reading on from each excerpt gives the whole page, with no character torn", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 80 }), fc.integer({ min: 2, max: 30 }), (page, room) => {
      const pieces = [];
      let offset: number | undefined = 0;
      while (offset !== undefined) {
        const { text, next } = excerpt(page, offset, room);
        pieces.push(text.replace(/\n\n\[Characters .*\]$/, ""));
        offset = next;
      }
      expect(pieces.join("")).toBe(page);
      expect(pieces.filter((piece) => piece.length > room)).toEqual([]);
    }),
    { seed: 1 },
  );
});

test("an offset past the end names the page's length", () => {
  expect(() => excerpt("tide", 5, 10)).toThrow("the page has 4 characters");
});

test("a connection goes to the address that was checked, without asking the name server again", async () => {
  const site = await startWeb();
  const real = { callback: dns.lookup, promise: dns.promises.lookup };
  onTestFinished(() => {
    dns.lookup = real.callback;
    dns.promises.lookup = real.promise;
    syncBuiltinESMExports();
    return site.close();
  });
  const nameServer = vi.fn().mockResolvedValueOnce([{ address: "127.0.0.1", family: 4 }]);
  dns.promises.lookup = nameServer;
  dns.lookup = nameServer;

  pinLookups();
  await lookup("tides.invalid", { all: true });
  const response = await fetch(`${site.origin.replace("127.0.0.1", "tides.invalid.")}/tides`);
  expect(await response.text()).toContain("Spring tides");
  expect(nameServer).toHaveBeenCalledOnce();
});
